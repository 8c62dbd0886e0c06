import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** One process of contenders on Redisson. It speaks as src/worker.rs does. */
final class Worker {
    /** With a lease, Redisson spares itself the watchdog. */
    private static final long LEASE_SECONDS = 30;

    private Worker() {}

    public static void main(String[] args) throws IOException, InterruptedException, ExecutionException {
        Config config = new Config().setUseScriptCache(true);
        config.useSingleServer().setAddress(args[0]);
        RedissonClient redisson = Redisson.create(config);
        ExecutorService threads = Executors.newCachedThreadPool();
        try (var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String[] words = line.split(" ");
                RLock lock = words[0].equals("RFairLock") ? redisson.getFairLock(words[0]) : redisson.getLock(words[0]);
                long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(words[2]));
                Callable<LongStream> contender = () -> contend(lock, end);
                var contenders = Collections.nCopies(Integer.parseInt(words[1]), contender);
                StringJoiner answer = new StringJoiner(" ");
                for (Future<LongStream> waits : threads.invokeAll(contenders)) {
                    waits.get().forEach(wait -> answer.add(Long.toString(wait)));
                }
                System.out.println(answer);
            }
        } finally {
            threads.shutdownNow();
            redisson.shutdown();
        }
    }

    private static LongStream contend(RLock lock, long end) {
        LongStream.Builder waits = LongStream.builder();
        for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
            lock.lock(LEASE_SECONDS, TimeUnit.SECONDS);
            waits.add(TimeUnit.NANOSECONDS.toMicros(System.nanoTime() - start));
            lock.unlock();
        }
        return waits.build();
    }
}
