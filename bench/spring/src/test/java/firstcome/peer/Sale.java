package firstcome.peer;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.http.RequestEntity;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** One event on a running peer, reached over HTTP. The lock's limits suit a slow machine. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"lock-wait=2m", "lock-lease=2m"})
@Import(Sale.BeforeCommit.class)
@DirtiesContext
@Timeout(180)
abstract class Sale {
    /** Lets a test stop an order between its work and its commit. */
    static class BeforeCommit implements TransactionExecutionListener {
        private volatile Callable<?> step = () -> null;

        void run(Callable<?> next) {
            step = next;
        }

        @Override
        public void beforeCommit(TransactionExecution transaction) {
            try {
                if (!transaction.isReadOnly()) {
                    step.call();
                }
            } catch (Exception error) {
                throw new IllegalStateException(error);
            }
        }
    }

    record Outcome(long succeeded, long orders, long remaining, String status) { }

    final String event = UUID.randomUUID().toString();

    @Autowired
    BeforeCommit beforeCommit;
    @Autowired
    JdbcTemplate sql;
    @Autowired
    private TestRestTemplate http;
    private final ExecutorService buyers = Executors.newCachedThreadPool();

    @AfterEach
    void cleanUp() {
        beforeCommit.run(() -> null);
        buyers.shutdownNow();
    }

    void open(int stock) {
        var answer = http.postForEntity("/v1/events", Map.of("id", event, "stock", stock), JsonNode.class);
        assertThat(answer.getStatusCode()).isEqualTo(HttpStatus.CREATED);
    }

    ResponseEntity<JsonNode> order(String customer) {
        var request = RequestEntity.post("/v1/events/{id}/orders", event)
                .header("Idempotency-Key", "cart-of-" + customer)
                .body(Map.of("customer", customer));
        return http.exchange(request, JsonNode.class);
    }

    <T> CompletableFuture<T> elsewhere(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, buyers);
    }

    Outcome rush(int count) {
        List<CompletableFuture<ResponseEntity<JsonNode>>> answers =
                IntStream.range(0, count).mapToObj(buyer -> elsewhere(() -> order("u-" + buyer))).toList();
        long succeeded = answers.stream()
                .filter(answer -> answer.join().getStatusCode() == HttpStatus.CREATED)
                .count();
        JsonNode after = http.getForObject("/v1/events/{id}", JsonNode.class, event);
        long orders = sql.queryForObject("SELECT count(*) FROM spring_orders WHERE event_id = ?", Long.class, event);
        return new Outcome(succeeded, orders, after.get("remaining").asLong(), after.get("status").asText());
    }
}
