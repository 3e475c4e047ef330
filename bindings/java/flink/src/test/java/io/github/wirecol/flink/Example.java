package io.github.wirecol.flink;

import com.google.protobuf.CodedOutputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import shop.Shop.Order;

/** {@code make example-flink}: orders go from a Kafka topic, through Flink SQL, into partitioned ORC files. */
final class Example {
    private static final int ORDERS = 100_000;

    private Example() { }

    public static void main(String[] arguments) throws Exception {
        Path directory = Files.createDirectories(Path.of(arguments[0]));
        Path out = directory.resolve("out");
        List<byte[]> orders = Orders.generate(ORDERS);
        try (OutputStream file = Files.newOutputStream(directory.resolve("input.bin"))) {
            CodedOutputStream delimited = CodedOutputStream.newInstance(file);
            for (byte[] order : orders) {
                delimited.writeByteArrayNoTag(order);
            }
            delimited.flush();
        }

        try (Broker broker = new Broker()) {
            broker.fill("orders", 4, orders);
            String[] job = {
                Sql.kafkaTable("orders", Orders.COLUMNS, broker.address(), "orders",
                        "protobuf.message-class-name", Order.class.getName()),
                Orders.sinkTable(out), Orders.INSERT};
            System.out.println(String.join(";\n\n", job) + ";\n");
            Sql.main(job);
        }

        List<Object> landed = Orders.landed(out);
        if (!landed.equals(Orders.decodedByFlink(orders))) {
            throw new AssertionError("the files in " + out + " differ from what Flink's own decoder gives");
        }
        System.out.println(landed.size() + " rows in " + OrcFiles.committed(out).size() + " ORC files under " + out
                + " equal what Flink's own protobuf format decodes from " + directory.resolve("input.bin"));
    }
}
