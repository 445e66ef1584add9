import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;

/**
 * JdbcFetch URL QUERY WARM RUNS: reads every value through Hive's driver. Prints each timed run's
 * seconds, its seconds of CPU, and the number of values in each column.
 */
public final class JdbcFetch {
    private static final int LARGEST_FETCH = 10000;

    private JdbcFetch() {}

    public static void main(String[] args) throws SQLException {
        OperatingSystemMXBean system =
            (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        try (Connection connection = DriverManager.getConnection(args[0], "bench", "unused")) {
            for (int run = -Integer.parseInt(args[2]); run < Integer.parseInt(args[3]); run++) {
                long start = System.nanoTime();
                long cpu = system.getProcessCpuTime();
                long[] counts = count(connection, args[1]);
                if (run >= 0) {
                    System.out.println("[" + (System.nanoTime() - start) / 1e9 + ", "
                        + (system.getProcessCpuTime() - cpu) / 1e9 + ", "
                        + Arrays.toString(counts) + "]");
                }
            }
        }
    }

    private static long[] count(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setFetchSize(LARGEST_FETCH);
            ResultSet rows = statement.executeQuery(query);
            long[] counts = new long[rows.getMetaData().getColumnCount()];
            while (rows.next()) {
                for (int i = 0; i < counts.length; i++) {
                    counts[i] += rows.getObject(i + 1) == null ? 0 : 1;
                }
            }
            return counts;
        }
    }
}
