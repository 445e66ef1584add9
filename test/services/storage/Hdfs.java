import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.MiniDFSNNTopology.NNConf;
import org.apache.hadoop.hdfs.MiniDFSNNTopology.NSConf;

/**
 * Hdfs DIRECTORY PORT: two clusters whose root directories anyone may write.
 *
 * <p>The name service "lake" has name nodes on PORT and the next port, and the other cluster has
 * one on the port after that. Each speaks HTTP on its port plus 10. A request to PORT + 20 makes
 * the lake's name nodes swap roles.
 */
public class Hdfs {
    private int active = 1;

    public static void main(String[] args) throws IOException {
        new Hdfs().run(new File(args[0]), Integer.parseInt(args[1]));
    }

    void configure(Configuration settings, int port, boolean lake) {}

    void run(File directory, int port) throws IOException {
        MiniDFSCluster lake = start(new File(directory, "data/lake"), port,
            new NSConf("lake").addNN(node("nn1", port)).addNN(node("nn2", port + 1)));
        MiniDFSCluster other = start(new File(directory, "data/other"), port,
            new NSConf(null).addNN(node(null, port + 2)));
        lake.transitionToActive(active);
        lake.getFileSystem(active).setPermission(new Path("/"), FsPermission.getDirDefault());
        other.getFileSystem().setPermission(new Path("/"), FsPermission.getDirDefault());

        HttpServer control = HttpServer.create(new InetSocketAddress("127.0.0.1", port + 20), 0);
        control.createContext("/", exchange -> {
            lake.transitionToStandby(active);
            active = 1 - active;
            lake.transitionToActive(active);
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        control.start();
        new File(directory, "ready").createNewFile();
    }

    private static NNConf node(String name, int port) {
        return new NNConf(name).setIpcPort(port).setHttpPort(port + 10);
    }

    private MiniDFSCluster start(File directory, int port, NSConf service) throws IOException {
        Configuration settings = new HdfsConfiguration();
        settings.set("dfs.datanode.hostname", "127.0.0.1");
        // Closing a file would sleep for 400 ms, in one of the data node's few HTTP threads.
        settings.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 4);
        settings.setInt("dfs.client.block.write.locateFollowingBlock.retries", 14);
        configure(settings, port, service.getId() != null);
        return new MiniDFSCluster.Builder(settings, directory)
            .nnTopology(new MiniDFSNNTopology().addNameservice(service))
            .checkDataNodeHostConfig(true)
            .build();
    }
}
