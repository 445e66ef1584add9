import java.io.File;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.ipc.RpcServer;
import org.apache.hadoop.hbase.master.HMaster;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.security.SaslUtil;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/**
 * ZooKeeper, a master and two region servers in one JVM, on consecutive ports. The arguments are
 * the directory to work in, and "phoenix" to have Phoenix create its system tables.
 */
public class Cluster {
    private static final int REGION_SERVERS = 2;

    public static void main(String[] arguments) {
        try {
            start(new File(arguments[0]), arguments.length > 1);
        } catch (Throwable failure) {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    private static void start(File directory, boolean phoenix) throws Exception {
        // Otherwise the second region server aborts on duplicate names of metrics.
        DefaultMetricsSystem.setMiniClusterMode(true);
        Configuration conf = HBaseConfiguration.create();
        int port = conf.getInt("hbase.zookeeper.property.clientPort", 0);
        conf.setInt("hbase.master.port", port + 1);
        conf.setInt("hbase.master.wait.on.regionservers.mintostart", REGION_SERVERS);

        MiniZooKeeperCluster zookeeper = new MiniZooKeeperCluster(conf);
        zookeeper.addClientPort(port);
        if (zookeeper.startup(new File(directory, "tmp/zookeeper")) != port) {
            throw new IllegalStateException("port " + port + " is taken");
        }
        HMaster master = new HMaster(conf);
        List<Thread> servers = new ArrayList<>(List.of(master));
        for (int i = 0; i < REGION_SERVERS; i++) {
            servers.add(regionServer(conf, port + 2 + i));
        }
        servers.forEach(Thread::start);
        while (!master.isInitialized()) {
            if (!servers.stream().allMatch(Thread::isAlive)) {
                throw new IllegalStateException("a server gave up");
            }
            Thread.sleep(100);
        }
        // Regions move only when a test says so.
        master.balanceSwitch(false);
        if (phoenix) {
            try (Connection connection = DriverManager.getConnection("jdbc:phoenix")) {
                connection.createStatement().executeQuery("SELECT 1 FROM SYSTEM.CATALOG").next();
            }
        }
        new File(directory, "ready").createNewFile();

        // A region server that a test has stopped comes back.
        while (master.isAlive()) {
            Thread.sleep(200);
            offerProtection(new File(directory, "protection").toPath(), servers);
            for (int i = 1; i <= REGION_SERVERS; i++) {
                if (!servers.get(i).isAlive()) {
                    servers.set(i, regionServer(conf, port + 1 + i));
                    servers.get(i).start();
                }
            }
        }
    }

    /** Takes the file as hbase.rpc.protection for new connections, to save a restart. */
    private static void offerProtection(Path file, List<Thread> servers) throws Exception {
        if (!Files.exists(file)) {
            return;
        }
        Field offer = RpcServer.class.getDeclaredField("saslProps");
        offer.setAccessible(true);
        for (Thread server : servers) {
            offer.set(server.getClass().getMethod("getRpcServer").invoke(server),
                SaslUtil.initSaslProperties(Files.readString(file)));
        }
        Files.delete(file);
    }

    private static Thread regionServer(Configuration conf, int port) throws Exception {
        Configuration own = new Configuration(conf);
        own.setInt("hbase.regionserver.port", port);
        return new HRegionServer(own);
    }
}
