import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.redisson.Redisson;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** A Java service on Redisson. It answers each line, "COMMAND NAME", with a number. */
final class Peer {
    private static final int RAISES = 100;
    private static final int SCAN_INTERVAL_MS = 200;

    private Peer() {}

    /** Takes "single" or "cluster", and a server's URL. */
    public static void main(String[] args) throws IOException {
        Config config = new Config();
        if (args[0].equals("cluster")) {
            config.useClusterServers().setScanInterval(SCAN_INTERVAL_MS).addNodeAddress(args[1]);
        } else {
            config.useSingleServer().setAddress(args[1]);
        }
        RedissonClient redisson = Redisson.create(config);
        try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            input
                    .lines()
                    .map(line -> line.split(" "))
                    .forEach(words -> System.out.println(run(redisson, words[0], words[1])));
        } finally {
            redisson.shutdown();
        }
    }

    private static long run(RedissonClient redisson, String command, String name) {
        RLock lock = redisson.getLock(name);
        return switch (command) {
            case "try-lock" -> lock.tryLock() ? 1 : 0;
            case "fenced-lock" -> redisson.getFencedLock(name).lockAndGetToken();
            case "count" -> count(lock, redisson.getAtomicLong("counter:{" + name + "}"));
            case "port" -> port((Redisson) redisson, name);
            case "lock" -> {
                lock.lock();
                yield 0;
            }
            case "unlock" -> {
                lock.unlock();
                yield 0;
            }
            default -> throw new IllegalArgumentException(command);
        };
    }

    /** Of the master that Redisson believes to have the name. */
    private static long port(Redisson redisson, String name) {
        return redisson.getCommandExecutor().getConnectionManager().getEntry(name).getClient().getAddr().getPort();
    }

    /** Reads and writes in two steps, so only the lock keeps a raise from being lost. */
    private static long count(RLock lock, RAtomicLong counter) {
        for (int i = 0; i < RAISES; i++) {
            lock.lock();
            try {
                counter.set(counter.get() + 1);
            } finally {
                lock.unlock();
            }
        }
        return RAISES;
    }
}
