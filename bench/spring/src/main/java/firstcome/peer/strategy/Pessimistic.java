package firstcome.peer.strategy;

import firstcome.peer.shop.Order;
import firstcome.peer.shop.Purchase;
import firstcome.peer.shop.Shop;
import jakarta.persistence.LockModeType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Right: {@code SELECT … FOR UPDATE}. Every waiter holds a pooled connection. */
@Service
@ConditionalOnProperty(name = "strategy", havingValue = "pessimistic")
class Pessimistic implements Strategy {
    private final Shop shop;

    Pessimistic(Shop shop) {
        this.shop = shop;
    }

    @Override
    @Transactional
    public Order place(Purchase purchase) {
        return shop.sell(purchase, LockModeType.PESSIMISTIC_WRITE);
    }
}
