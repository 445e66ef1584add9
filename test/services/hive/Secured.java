import java.net.Socket;

/**
 * Secured PORT: metastores and HiveServer2s that differ in how they are secured, in one process and
 * on one database. test/harness/secure_hive.py names their ports. Hive is called by reflection,
 * since this directory is compiled once for all versions.
 */
public final class Secured {
    private static final String HIVE = "org.apache.hadoop.hive.";
    private static final String PROTECTION = "hadoop.rpc.protection=";
    private static final String QOP = "hive.server2.thrift.sasl.qop=";
    private static final String SASL = "hive.metastore.sasl.enabled=true";
    private static final String KERBEROS = "hive.server2.authentication=KERBEROS";
    private static final String HTTP = "hive.server2.transport.mode=http";
    private static final String TLS = "hive.server2.use.SSL=true";

    private static final String[][] METASTORES = {
        {"hive.metastore.use.SSL=true"},
        {"hive.metastore.use.SSL=true", SASL},
        {SASL, PROTECTION + "authentication"},
        {SASL, PROTECTION + "integrity"},
        {SASL, PROTECTION + "privacy"},
        {},
    };
    private static final String[][] HIVESERVERS = {
        {TLS},
        {TLS, KERBEROS},
        {KERBEROS, QOP + "auth"},
        {KERBEROS, QOP + "auth-int"},
        {KERBEROS, QOP + "auth-conf"},
        {KERBEROS, HTTP},
        {KERBEROS, HTTP, TLS},
    };

    private Secured() {}

    public static void main(String[] args) throws Exception {
        int port = Integer.parseInt(args[0]);
        // A blank stands for the embedded metastore; an empty value would be ignored.
        System.setProperty("hive.metastore.uris", " ");
        // Under Kerberos, nothing else registers the PLAIN mechanism.
        Class.forName("org.apache.hive.service.auth.PlainSaslHelper");
        for (int i = 0; i < METASTORES.length; i++) {
            startMetastore(port + 1 + i, METASTORES[i]);
        }
        for (int i = 0; i < HIVESERVERS.length; i++) {
            startHiveServer(port + 11 + i, HIVESERVERS[i]);
        }
        startHiveServer(port, new String[0]);
    }

    private static Object configure(int port, String[] settings) throws Exception {
        Object conf = Class.forName(HIVE + "conf.HiveConf").newInstance();
        set(conf, "hive.server2.thrift.port=" + port, "hive.server2.thrift.http.port=" + port);
        set(conf, settings);
        return conf;
    }

    private static void set(Object conf, String... settings) throws Exception {
        for (String setting : settings) {
            conf.getClass()
                .getMethod("set", String.class, String.class)
                .invoke(conf, (Object[]) setting.split("="));
        }
    }

    private static void startMetastore(int port, String[] settings) throws Exception {
        Object conf = configure(port, settings);
        Class<?> bridge = Class.forName(HIVE + "metastore.security.HadoopThriftAuthBridge");
        new Thread(() -> {
            try {
                Class.forName(HIVE + "metastore.HiveMetaStore")
                    .getMethod("startMetaStore", int.class, bridge, conf.getClass().getSuperclass())
                    .invoke(null, port, bridge.getMethod("getBridge").invoke(null), conf);
            } catch (ReflectiveOperationException e) {
                e.printStackTrace();
                System.exit(1);
            }
        }).start();
        awaitPort(port);
    }

    private static void startHiveServer(int port, String[] settings) throws Exception {
        Object conf = configure(port, settings);
        Class<?> type = Class.forName("org.apache.hive.service.server.HiveServer2");
        Object server = type.newInstance();
        type.getMethod("init", conf.getClass()).invoke(server, conf);
        type.getMethod("start").invoke(server);
        awaitPort(port);
    }

    private static void awaitPort(int port) throws InterruptedException {
        while (true) {
            try (Socket socket = new Socket("127.0.0.1", port)) {
                return;
            } catch (java.io.IOException e) {
                Thread.sleep(50);
            }
        }
    }
}
