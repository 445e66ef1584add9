import java.io.File;
import java.util.HashMap;
import java.util.Map;
import org.apache.accumulo.minicluster.MemoryUnit;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;
import org.apache.accumulo.minicluster.ServerType;

/** Cluster DIRECTORY PORT [JAVA_HOME]: runs the instance "lab", with ZooKeeper on that port. */
public final class Cluster {
    private Cluster() {
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 2) {
            System.setProperty("java.home", arguments[2]);
        }
        Map<String, String> site = new HashMap<>();
        site.put("rpc.bind.addr", "127.0.0.1");
        site.put("general.process.bind.addr", "127.0.0.1");
        site.put("rpc.advertise.addr", "127.0.0.1");
        site.put("tserver.cache.data.size", "128M");
        site.put("tserver.cache.index.size", "32M");
        site.put("tserver.memory.maps.max", "256M");
        site.put("tserver.session.idle.max", "5s");
        site.put("gc.cycle.delay", "5m");
        site.put("general.micrometer.enabled", "false");

        File data = new File(arguments[0], "data");
        MiniAccumuloConfig config = new MiniAccumuloConfig(data, "secret");
        config.setInstanceName("lab").setZooKeeperPort(Integer.parseInt(arguments[1]));
        config.setZooKeeperStartupTime(300_000);
        config.setNumTservers(2).setDefaultMemory(128, MemoryUnit.MEGABYTE).setSiteConfig(site);
        config.setMemory(ServerType.TABLET_SERVER, 1, MemoryUnit.GIGABYTE);
        new MiniAccumuloCluster(config).start();
        new File(arguments[0], "ready").createNewFile();
        Thread.currentThread().join();
    }
}
