package firstcome.peer.strategy;

import firstcome.peer.shop.Refusal;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Lazy;
import org.springframework.stereotype.Component;

/** Redisson's lock on one event. */
@Lazy
@Component
class EventLock {
    private final RedissonClient redisson;
    private final Duration wait;
    private final Duration lease;

    EventLock(
            RedissonClient redisson,
            @Value("${lock-wait}") Duration wait,
            @Value("${lock-lease}") Duration lease) {
        this.redisson = redisson;
        this.wait = wait;
        this.lease = lease;
    }

    <T> T around(String event, Supplier<T> work) {
        RLock lock = redisson.getLock("lock:event:" + event);
        acquire(lock);
        try {
            return work.get();
        } finally {
            release(lock);
        }
    }

    private void acquire(RLock lock) {
        try {
            if (lock.tryLock(wait.toMillis(), lease.toMillis(), TimeUnit.MILLISECONDS)) {
                return;
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        throw Refusal.lockTimeout();
    }

    private static void release(RLock lock) {
        try {
            lock.unlock();
        } catch (IllegalMonitorStateException leaseRanOut) {
            // The work is done, and the lock is no longer ours to release.
        }
    }
}
