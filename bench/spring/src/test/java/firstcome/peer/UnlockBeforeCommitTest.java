package firstcome.peer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.test.context.TestPropertySource;

@TestPropertySource(properties = "strategy=unlock-before-commit")
class UnlockBeforeCommitTest extends Sale {
    @Test
    void twoOrdersThatBothReadBeforeEitherCommitsTakeOneUnit() {
        open(100);
        commitInPairs();
        assertThat(rush(2)).isEqualTo(new Outcome(2, 2, 99, "ACTIVE"));
    }

    @Test
    void aHundredBuyersSucceedAndStockIsLeft() {
        open(100);
        commitInPairs();
        Outcome outcome = rush(100);
        assertThat(outcome).isEqualTo(new Outcome(100, 100, outcome.remaining(), "ACTIVE"));
        assertThat(outcome.remaining()).isBetween(50L, 99L);
    }

    private void commitInPairs() {
        CyclicBarrier pair = new CyclicBarrier(2);
        beforeCommit.run(() -> pair.await(1, TimeUnit.MINUTES));
    }
}
