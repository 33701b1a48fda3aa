<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>yanus</groupId>
  <artifactId>driver-tests</artifactId>
  <version>1</version>
  <description>The Java driver against a running server; choose the profile 3.7 or 3.8</description>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <argLine>-XX:TieredStopAtLevel=1</argLine>
  </properties>

  <profiles>
    <profile>
      <id>3.7</id>
      <properties>
        <tinkerpop>3.7.3</tinkerpop>
        <left.out>nothing</left.out>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.janusgraph</groupId>
          <artifactId>janusgraph-driver</artifactId>
          <version>1.1.0</version>
        </dependency>
      </dependencies>
    </profile>
    <profile>
      <id>3.8</id>
      <properties>
        <tinkerpop>3.8.1</tinkerpop>
        <left.out>**/JanusGraphTest.java</left.out>
      </properties>
    </profile>
  </profiles>

  <dependencies>
    <dependency>
      <groupId>org.apache.tinkerpop</groupId>
      <artifactId>gremlin-driver</artifactId>
      <version>${tinkerpop}</version>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.11.4</version>
    </dependency>
  </dependencies>

  <build>
    <directory>${output}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.13.0</version>
        <configuration>
          <proc>none</proc>
          <testExcludes>
            <exclude>${left.out}</exclude>
          </testExcludes>
          <compilerArgs>
            <arg>-Xlint:all,-path,-classfile</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.2</version>
        <configuration>
          <failIfNoTests>true</failIfNoTests>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
