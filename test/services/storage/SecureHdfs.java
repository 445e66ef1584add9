import java.io.File;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * SecureHdfs DIRECTORY PORT KDC_FILES: as Hdfs, but with Kerberos, and with HTTPS on each name
 * node's port plus 30. The other cluster's delegation tokens last 4 seconds, and its HTTPS asks
 * for a client certificate.
 */
public final class SecureHdfs extends Hdfs {
    private final String kdc;

    private SecureHdfs(String kdc) {
        this.kdc = kdc;
    }

    public static void main(String[] args) throws IOException {
        new SecureHdfs(args[2]).run(new File(args[0]), Integer.parseInt(args[1]));
    }

    @Override
    void configure(Configuration settings, int port, boolean lake) {
        String keytab = kdc + "/keytabs/hdfs.keytab";
        String web = "HTTP/localhost@HIVEFED.TEST";
        settings.set("hadoop.security.authentication", "kerberos");
        for (String node : new String[] {"namenode", "datanode"}) {
            settings.set("dfs." + node + ".kerberos.principal", "hdfs/localhost@HIVEFED.TEST");
            settings.set("dfs." + node + ".keytab.file", keytab);
        }
        settings.set("dfs.web.authentication.kerberos.principal", web);
        settings.set("dfs.web.authentication.kerberos.keytab", keytab);
        settings.set("hadoop.http.authentication.type", "kerberos");
        settings.set("hadoop.http.authentication.kerberos.principal", web);
        settings.set("hadoop.http.authentication.kerberos.keytab", keytab);
        settings.setBoolean("dfs.block.access.token.enable", true);
        settings.setBoolean("ignore.secure.ports.for.testing", true);
        settings.set("dfs.datanode.hostname", "localhost");
        settings.set("dfs.http.policy", "HTTP_AND_HTTPS");
        settings.set("dfs.datanode.https.address", "127.0.0.1:0");
        settings.set("dfs.namenode.https-address.lake.nn1", "127.0.0.1:" + (port + 30));
        settings.set("dfs.namenode.https-address.lake.nn2", "127.0.0.1:" + (port + 31));
        settings.set("dfs.namenode.https-address", "127.0.0.1:" + (port + 32));
        if (!lake) {
            settings.setLong("dfs.namenode.delegation.token.renew-interval", 4000);
            settings.setBoolean("dfs.client.https.need-auth", true);
        }
        UserGroupInformation.setConfiguration(settings);
    }
}
