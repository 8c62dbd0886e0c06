package firstcome.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.springframework.http.HttpStatus;

/** What every strategy that is right must do. */
abstract class SoundSale extends Sale {
    /** Whether another order would have to wait now. */
    abstract boolean isLocked();

    @Test
    void aHundredBuyersEmptyTheStock() {
        open(100);
        assertThat(rush(100)).isEqualTo(new Outcome(100, 100, 0, "SOLD_OUT"));
    }

    @Test
    void theLockLastsUntilTheCommit() {
        open(1);
        AtomicBoolean lockedAtCommit = new AtomicBoolean();
        beforeCommit.run(() -> lockedAtCommit.getAndSet(elsewhere(this::isLocked).join()));
        order("ada");
        assertThat(lockedAtCommit).isTrue();
        assertThat(isLocked()).isFalse();
    }

    @Test
    void aRepeatedKeyGetsItsOrderBeforeAndAfterTheStockRunsOut() {
        open(2);
        var first = order("ada").getBody();
        assertThat(order("ada").getBody()).isEqualTo(first);
        assertThat(order("bob").getBody().get("position").asInt()).isEqualTo(2);
        assertThat(order("ada").getBody()).isEqualTo(first);

        var late = order("cho");
        assertThat(late.getStatusCode()).isEqualTo(HttpStatus.CONFLICT);
        assertThat(late.getBody().get("code").asText()).isEqualTo("sold_out");
    }
}
