package firstcome.peer;

import com.zaxxer.hikari.HikariDataSource;
import java.net.URI;
import javax.sql.DataSource;
import org.hibernate.cfg.MappingSettings;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.orm.jpa.HibernatePropertiesCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Connects to the database and Redis, given the same URLs as firstcome. */
@Configuration
class Servers {
    private final URI database;
    private final boolean mysql;

    Servers(@Value("${database}") URI database) {
        this.database = database;
        this.mysql = "mysql".equals(database.getScheme());
    }

    @Bean
    DataSource dataSource(@Value("${pool}") int connections) {
        HikariDataSource pool = new HikariDataSource();
        String port = database.getPort() < 0 ? "" : ":" + database.getPort();
        String place = database.getHost() + port + database.getRawPath();
        pool.setJdbcUrl(mysql
                ? "jdbc:mariadb://" + place + "?useServerPrepStmts=true"
                : "jdbc:postgresql://" + place);
        if (database.getUserInfo() != null) {
            String[] login = database.getUserInfo().split(":", 2);
            pool.setUsername(login[0]);
            pool.setPassword(login.length > 1 ? login[1] : null);
        }
        pool.setMaximumPoolSize(connections);
        pool.setAutoCommit(false);
        pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");

        ClassPathResource tables = new ClassPathResource(mysql ? "mysql.sql" : "postgres.sql");
        new ResourceDatabasePopulator(tables).execute(pool);
        return pool;
    }

    /** MySQL has no UUID type, and MariaDB's doesn't keep time order in every version. */
    @Bean
    HibernatePropertiesCustomizer uuidType() {
        return properties ->
                properties.put(MappingSettings.PREFERRED_UUID_JDBC_TYPE, mysql ? "BINARY" : "UUID");
    }

    /** Lazy, so that the pessimistic strategy runs without Redis. */
    @Lazy
    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson(@Value("${redis}") String url) {
        Config config = new Config();
        config.useSingleServer().setAddress(url);
        return Redisson.create(config);
    }
}
