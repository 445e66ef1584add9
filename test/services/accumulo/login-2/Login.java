import java.util.Properties;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.hadoop.security.UserGroupInformation;

/** The client of Accumulo 2 and later. */
final class Login {
    final AccumuloClient client;

    Login(String zookeeper) throws Exception {
        String secured = System.getProperty("client.properties");
        if (secured == null) {
            client = Accumulo.newClient().to("lab", zookeeper).as("root", "secret").build();
            return;
        }
        Properties properties = Accumulo.newClientProperties().from(secured).build();
        if (properties.getProperty("auth.type").equals("kerberos")) {
            UserGroupInformation.loginUserFromKeytab(
                properties.getProperty("auth.principal"), properties.getProperty("auth.token"));
        }
        client = Accumulo.newClient().from(properties).build();
    }
}
