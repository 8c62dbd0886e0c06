<?xml version="1.0" encoding="UTF-8"?>
<!-- Runs Checkstyle for scripts/lint, which names the files in checkstyle.includes. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>firstcome</groupId>
  <artifactId>checkstyle</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>${project.basedir}/rules.xml</configLocation>
          <sourceDirectories>${project.basedir}/../..</sourceDirectories>
          <inputEncoding>UTF-8</inputEncoding>
        </configuration>
        <dependencies>
          <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>12.3.1</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>
</project>
