package firstcome.peer.strategy;

import firstcome.peer.shop.Order;
import firstcome.peer.shop.Purchase;

/** A way to keep simultaneous orders apart. The option {@code --strategy} picks one. */
public interface Strategy {
    Order place(Purchase purchase);
}
