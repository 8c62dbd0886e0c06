package firstcome.peer.strategy;

import firstcome.peer.shop.Order;
import firstcome.peer.shop.Purchase;
import firstcome.peer.shop.Shop;
import jakarta.persistence.LockModeType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Wrong: updates are lost. The proxy commits after {@link #place} returns, so the next holder of
 * the lock can read the stock from before this order.
 */
@Service
@ConditionalOnProperty(name = "strategy", havingValue = "unlock-before-commit")
class UnlockBeforeCommit implements Strategy {
    private final EventLock lock;
    private final Shop shop;

    UnlockBeforeCommit(EventLock lock, Shop shop, JdbcTemplate sql, TransactionTemplate setUp) {
        this.lock = lock;
        this.shop = shop;
        // Two orders that read the same stock get the same position. The constraint would turn
        // the lost update into an error, and most shops have no such constraint.
        setUp.executeWithoutResult(transaction ->
                sql.execute("ALTER TABLE spring_orders DROP CONSTRAINT spring_orders_by_position"));
    }

    @Override
    @Transactional
    public Order place(Purchase purchase) {
        return lock.around(purchase.event(), () -> shop.sell(purchase, LockModeType.NONE));
    }
}
