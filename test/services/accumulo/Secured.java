import java.io.File;
import java.io.FileWriter;
import java.io.Writer;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.apache.accumulo.minicluster.MemoryUnit;
import org.apache.accumulo.minicluster.ServerType;
import org.apache.accumulo.miniclusterImpl.MiniAccumuloClusterImpl;
import org.apache.accumulo.miniclusterImpl.MiniAccumuloConfigImpl;
import org.apache.hadoop.conf.Configuration;

/**
 * Secured DIRECTORY PORT KIND KDC_FILES: as Cluster, with one tablet server. The kind "tls" asks
 * for client certificates, and "plain" is for comparisons. Any other is Kerberos with that
 * protection, and alice as the root user.
 */
public final class Secured {
    private static final String ROOT = "alice@HIVEFED.TEST";

    private final Map<String, String> site = new HashMap<>();
    private final Properties client = new Properties();
    private final Configuration hadoop = new Configuration(false);

    private Secured(String port) {
        site.put("rpc.bind.addr", "localhost");
        site.put("general.process.bind.addr", "localhost");
        site.put("tserver.cache.data.size", "128M");
        site.put("tserver.memory.maps.max", "64M");
        site.put("gc.cycle.start", "1h");
        site.put("general.micrometer.enabled", "false");
        client.put("instance.name", "lab");
        client.put("instance.zookeepers", "127.0.0.1:" + port);
        client.put("auth.type", "password");
        client.put("auth.principal", "root");
        client.put("auth.token", "secret");
    }

    private void useTls(String files) {
        site.put("instance.rpc.ssl.enabled", "true");
        site.put("instance.rpc.ssl.clientAuth", "true");
        client.put("ssl.enabled", "true");
        for (String store : new String[] {"key", "trust"}) {
            String path = files + (store.equals("key") ? "/tls/server.jks" : "/tls/trust.jks");
            site.put("rpc.javax.net.ssl." + store + "Store", path);
            site.put("rpc.javax.net.ssl." + store + "StorePassword", "hivefed");
            client.put("ssl." + store + "store.path", path);
            client.put("ssl." + store + "store.password", "hivefed");
        }
    }

    private void useKerberos(String files, String protection) {
        String handlers = "org.apache.accumulo.server.security.handler.Kerberos";
        hadoop.set("hadoop.security.authentication", "kerberos");
        site.put("instance.rpc.sasl.enabled", "true");
        site.put("rpc.sasl.qop", protection);
        site.put("general.kerberos.principal", "accumulo/localhost@HIVEFED.TEST");
        site.put("general.kerberos.keytab", files + "/keytabs/accumulo.keytab");
        site.put("instance.security.authenticator", handlers + "Authenticator");
        site.put("instance.security.authorizor", handlers + "Authorizor");
        site.put("instance.security.permissionHandler", handlers + "PermissionHandler");
        client.put("sasl.enabled", "true");
        client.put("sasl.qop", protection);
        client.put("auth.type", "kerberos");
        client.put("auth.principal", ROOT);
        client.put("auth.token", files + "/keytabs/alice.keytab");
    }

    private void writeFiles(File directory) throws Exception {
        try (Writer out = new FileWriter(new File(directory, "conf/client.properties"))) {
            client.store(out, null);
        }
        try (Writer out = new FileWriter(new File(directory, "conf/core-site.xml"))) {
            hadoop.writeXml(out);
        }
    }

    public static void main(String[] arguments) throws Exception {
        File directory = new File(arguments[0]);
        Secured settings = new Secured(arguments[1]);
        if (arguments[2].equals("tls")) {
            settings.useTls(arguments[3]);
        } else if (!arguments[2].equals("plain")) {
            settings.useKerberos(arguments[3], arguments[2]);
        }
        settings.writeFiles(directory);

        MiniAccumuloConfigImpl config =
            new MiniAccumuloConfigImpl(new File(directory, "data"), "secret");
        config.setInstanceName("lab").setZooKeeperPort(Integer.parseInt(arguments[1]));
        config.setRootUserName(settings.client.getProperty("auth.principal"));
        config.setZooKeeperStartupTime(300_000);
        config.setNumTservers(1).setDefaultMemory(96, MemoryUnit.MEGABYTE);
        config.setMemory(ServerType.TABLET_SERVER, 512, MemoryUnit.MEGABYTE);
        config.setSiteConfig(settings.site);
        new MiniAccumuloClusterImpl(config).start();
        new File(directory, "ready").createNewFile();
        Thread.currentThread().join();
    }
}
