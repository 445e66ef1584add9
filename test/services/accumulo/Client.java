import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.Map;
import java.util.TreeSet;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.BatchWriterConfig;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.admin.NewTableConfiguration;
import org.apache.accumulo.core.client.admin.SecurityOperations;
import org.apache.accumulo.core.client.admin.TableOperations;
import org.apache.accumulo.core.client.admin.TimeType;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.core.security.ColumnVisibility;
import org.apache.accumulo.core.security.TablePermission;
import org.apache.hadoop.io.Text;
import org.apache.zookeeper.ZooKeeper;

/**
 * Client ZOOKEEPER: Accumulo's own client, as root. Each line of input is a command and its words,
 * with tabs between them and bytes in base 64. Its output ends in a line "ok", or "error" and why.
 */
public final class Client {
    private static final int SESSION_MILLISECONDS = 30000;

    private final String zookeeper;
    private final Login login;
    private final TableOperations tables;
    private final SecurityOperations security;

    private Client(String zookeeper) throws Exception {
        this.zookeeper = zookeeper;
        login = new Login(zookeeper);
        tables = login.client.tableOperations();
        security = login.client.securityOperations();
    }

    public static void main(String[] arguments) throws Exception {
        Client client = new Client(arguments[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split("\t", -1);
            try {
                client.run(words[0], words[1], Arrays.copyOfRange(words, 2, words.length));
                System.out.println("ok");
            } catch (Exception failure) {
                System.out.println("error " + failure.toString().replace('\n', ' '));
            }
        }
        System.exit(0);
    }

    private void run(String command, String name, String[] words) throws Exception {
        switch (command) {
            case "namespace":
                login.client.namespaceOperations().create(name);
                break;
            case "create":
                TimeType time = TimeType.valueOf(words[0]);
                tables.create(name, new NewTableConfiguration().setTimeType(time));
                break;
            case "set":
                tables.setProperty(name, words[0], words[1]);
                break;
            case "split":
                TreeSet<Text> rows = new TreeSet<>();
                Arrays.stream(words).forEach(word -> rows.add(new Text(bytes(word))));
                tables.addSplits(name, rows);
                break;
            case "splits":
                tables.listSplits(name).forEach(row -> System.out.println(show(row)));
                break;
            case "compact":
                tables.compact(name, null, null, true, true);
                break;
            case "balance":
                login.client.instanceOperations().waitForBalance();
                break;
            case "merge":
                tables.merge(name, null, null);
                break;
            case "offline":
                tables.offline(name, true);
                break;
            case "online":
                tables.online(name, true);
                break;
            case "rename":
                tables.rename(name, words[0]);
                break;
            case "drop":
                tables.delete(name);
                break;
            case "user":
                security.createLocalUser(name, new PasswordToken(words[0]));
                security.grantTablePermission(name, words[1], TablePermission.READ);
                break;
            case "authorize":
                security.changeUserAuthorizations(name, new Authorizations(words));
                break;
            case "halt":
                halt(name, words[0]);
                break;
            case "put":
                put(name, words);
                break;
            default:
                scan(name);
        }
    }

    /** A tablet server that loses its lock halts at once, as if it were killed. */
    private void halt(String server, String table) throws Exception {
        // On a local disk, its logs are not durable.
        for (String flushed : Arrays.asList(table, "accumulo.metadata", "accumulo.root")) {
            tables.flush(flushed, null, null, true);
        }
        login.client.instanceOperations().setProperty("manager.recovery.delay", "100ms");
        ZooKeeper session = new ZooKeeper(zookeeper, SESSION_MILLISECONDS, event -> { });
        session.addAuthInfo("digest", "accumulo:DONTTELL".getBytes("UTF-8"));
        String id = new String(session.getData("/accumulo/instances/lab", false, null), "UTF-8");
        String locks = "/accumulo/" + id + "/tservers/" + server;
        for (String lock : session.getChildren(locks, false)) {
            session.delete(locks + "/" + lock, -1);
        }
        session.close();
    }

    private static byte[] bytes(String word) {
        return Base64.getDecoder().decode(word);
    }

    private static String show(Text text) {
        return Base64.getEncoder().encodeToString(text.copyBytes());
    }

    /** Six words for each cell: row, family, qualifier, label, time or nothing, and value. */
    private void put(String table, String[] words) throws Exception {
        BatchWriter writer = login.client.createBatchWriter(table, new BatchWriterConfig());
        Mutation row = null;
        for (int i = 0; i < words.length; i += 6) {
            if (row == null) {
                row = new Mutation(bytes(words[i]));
            }
            byte[] family = bytes(words[i + 1]);
            byte[] qualifier = bytes(words[i + 2]);
            ColumnVisibility label = new ColumnVisibility(bytes(words[i + 3]));
            byte[] value = bytes(words[i + 5]);
            if (words[i + 4].isEmpty()) {
                row.put(family, qualifier, label, value);
            } else {
                row.put(family, qualifier, label, Long.parseLong(words[i + 4]), value);
            }
            if (i + 6 == words.length || !words[i + 6].equals(words[i])) {
                writer.addMutations(Collections.singleton(row));
                row = null;
            }
        }
        writer.close();
    }

    private void scan(String table) throws Exception {
        Authorizations all = security.getUserAuthorizations(login.client.whoami());
        Scanner scanner = login.client.createScanner(table, all);
        for (Map.Entry<Key, Value> entry : scanner) {
            Key key = entry.getKey();
            System.out.println(String.join("\t", show(key.getRow()), show(key.getColumnFamily()),
                show(key.getColumnQualifier()), show(key.getColumnVisibility()),
                Long.toString(key.getTimestamp()), show(new Text(entry.getValue().get()))));
        }
        scanner.close();
    }
}
