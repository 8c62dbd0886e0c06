package firstcome.peer;

import org.springframework.test.context.TestPropertySource;

@TestPropertySource(properties = "strategy=pessimistic")
class PessimisticTest extends SoundSale {
    @Override
    boolean isLocked() {
        return sql.queryForList("SELECT id FROM spring_events WHERE id = ? FOR UPDATE SKIP LOCKED", event).isEmpty();
    }
}
