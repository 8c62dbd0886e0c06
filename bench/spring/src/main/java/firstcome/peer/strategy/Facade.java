package firstcome.peer.strategy;

import firstcome.peer.shop.Order;
import firstcome.peer.shop.Purchase;
import firstcome.peer.shop.Shop;
import jakarta.persistence.LockModeType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.stereotype.Service;
import org.springframework.transaction.support.TransactionTemplate;

/** Right: lock, begin, work, commit, unlock. Waiters queue outside the database. */
@Service
@ConditionalOnProperty(name = "strategy", havingValue = "facade")
class Facade implements Strategy {
    private final EventLock lock;
    private final TransactionTemplate transaction;
    private final Shop shop;

    Facade(EventLock lock, TransactionTemplate transaction, Shop shop) {
        this.lock = lock;
        this.transaction = transaction;
        this.shop = shop;
    }

    @Override
    public Order place(Purchase purchase) {
        return lock.around(purchase.event(), () ->
                transaction.execute(begun -> shop.sell(purchase, LockModeType.NONE)));
    }
}
