package firstcome.peer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.test.context.TestPropertySource;

@TestPropertySource(properties = "strategy=no-commit")
class NoCommitTest extends Sale {
    @Test
    void aHundredBuyersSucceedAndNothingIsWritten() {
        open(100);
        assertThat(rush(100)).isEqualTo(new Outcome(100, 0, 100, "ACTIVE"));
    }
}
