import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.Array;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.access.UserPermission;

/**
 * HBase's and Phoenix's own clients, for test/harness/hbase.py. A request is one line: a command,
 * then its arguments in hexadecimal. The answer is a line of "row" and such values for each row,
 * with "-" for null, and then "ok", or "error" and a message.
 */
public class Client {
    private static final HexFormat HEX = HexFormat.of();

    private final Connection hbase = ConnectionFactory.createConnection();
    private final Admin admin = hbase.getAdmin();
    private java.sql.Connection phoenix;

    private Client() throws Exception {
    }

    public static void main(String[] arguments) throws Exception {
        Client client = new Client();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ", -1);
            try {
                client.run(words[0], Arrays.stream(words).skip(1).map(HEX::parseHex).toList());
                System.out.println("ok");
            } catch (Exception failure) {
                System.out.println("error " + failure.toString().replace('\n', ' '));
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private void run(String command, List<byte[]> arguments) throws Exception {
        switch (command) {
            case "sql" -> sql(arguments);
            case "namespace" ->
                admin.createNamespace(NamespaceDescriptor.create(text(arguments.get(0))).build());
            default -> onTable(command, TableName.valueOf(arguments.get(0)),
                arguments.subList(1, arguments.size()));
        }
    }

    private void onTable(String command, TableName table, List<byte[]> rest) throws Exception {
        switch (command) {
            case "create" -> create(table, text(rest.get(0)), rest.subList(1, rest.size()));
            case "put" -> put(table, rest);
            case "cells" -> cells(table);
            case "grant" -> grant(table, text(rest.get(0)));
            case "flush" -> admin.flush(table);
            case "disable" -> admin.disableTable(table);
            case "drop" -> {
                admin.disableTable(table);
                admin.deleteTable(table);
            }
            case "regions" -> admin.getRegions(table).stream().sorted(RegionInfo.COMPARATOR)
                .forEach(region -> print(region.getStartKey()));
            case "split" -> admin.splitRegionAsync(
                locate(table, rest.get(0)).getRegion().getRegionName(), rest.get(0)).get();
            case "merge" -> admin.mergeRegionsAsync(admin.getRegions(table).stream()
                .map(RegionInfo::getEncodedNameAsBytes).toArray(byte[][]::new), false).get();
            case "move" -> move(locate(table, rest.get(0)));
            case "stop" -> admin.stopRegionServer(locate(table, rest.get(0)).getHostnamePort());
            default -> throw new IllegalArgumentException(command);
        }
    }

    private void grant(TableName table, String user) throws Exception {
        TableName grants = TableName.valueOf("hbase:acl");
        while (!admin.tableExists(grants) || !admin.isTableAvailable(grants)) {
            Thread.sleep(100);
        }
        admin.grant(new UserPermission(user,
            Permission.newBuilder(table).withActions(Permission.Action.values()).build()), true);
        // The servers learn of it through ZooKeeper.
        Thread.sleep(1000);
    }

    private HRegionLocation locate(TableName table, byte[] key) throws Exception {
        return hbase.getRegionLocator(table).getRegionLocation(key, true);
    }

    /** Old versions are kept, so that a filter that looks at them shows. */
    private void create(TableName table, String families, List<byte[]> splits) throws Exception {
        TableDescriptorBuilder descriptor = TableDescriptorBuilder.newBuilder(table);
        for (String family : families.split(",")) {
            descriptor.setColumnFamily(
                ColumnFamilyDescriptorBuilder.newBuilder(bytes(family)).setMaxVersions(3).build());
        }
        admin.createTable(descriptor.build(), splits.toArray(byte[][]::new));
    }

    /** Each cell is a key, family, qualifier, value and time, which may be empty. */
    private void put(TableName table, List<byte[]> cells) throws Exception {
        List<Put> puts = new ArrayList<>();
        for (int i = 0; i < cells.size(); i += 5) {
            String time = text(cells.get(i + 4));
            puts.add(new Put(cells.get(i)).addColumn(cells.get(i + 1), cells.get(i + 2),
                time.isEmpty() ? Long.MAX_VALUE : Long.parseLong(time), cells.get(i + 3)));
        }
        hbase.getTable(table).put(puts);
    }

    private void cells(TableName table) throws Exception {
        try (ResultScanner scanner = hbase.getTable(table).getScanner(new Scan())) {
            for (Result row : scanner) {
                for (Cell cell : row.rawCells()) {
                    print(row.getRow(), CellUtil.cloneFamily(cell), CellUtil.cloneQualifier(cell),
                        CellUtil.cloneValue(cell), cell.getTimestamp());
                }
            }
        }
    }

    private void move(HRegionLocation location) throws Exception {
        while (admin.getRegionServers().size() < 2) {
            Thread.sleep(100);
        }
        ServerName other = admin.getRegionServers().stream()
            .filter(server -> !server.equals(location.getServerName())).findAny().orElseThrow();
        admin.move(location.getRegion().getEncodedNameAsBytes(), other);
    }

    /** Runs statements, and commits before each that is no UPSERT, since DDL would roll back. */
    private void sql(List<byte[]> statements) throws Exception {
        if (phoenix == null) {
            phoenix = DriverManager.getConnection("jdbc:phoenix");
        }
        phoenix.rollback();
        for (byte[] sql : statements) {
            if (!text(sql).startsWith("UPSERT")) {
                phoenix.commit();
            }
            try (Statement statement = phoenix.createStatement()) {
                if (statement.execute(text(sql))) {
                    printRows(statement.getResultSet());
                }
            }
        }
        phoenix.commit();
    }

    private static void printRows(ResultSet rows) throws Exception {
        Object[] values = new Object[rows.getMetaData().getColumnCount()];
        while (rows.next()) {
            for (int i = 0; i < values.length; i++) {
                Object value = rows.getObject(i + 1);
                values[i] = value instanceof Array ? rows.getString(i + 1) : value;
            }
            print(values);
        }
    }

    private static void print(Object... values) {
        System.out.println(Arrays.stream(values).map(value -> value == null ? "-"
            : HEX.formatHex(value instanceof byte[] raw ? raw : bytes(value.toString())))
            .collect(Collectors.joining(" ", "row ", "")));
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
