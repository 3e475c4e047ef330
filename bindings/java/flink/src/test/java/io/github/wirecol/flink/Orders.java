package io.github.wirecol.flink;

import com.google.protobuf.Timestamp;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.flink.formats.protobuf.deserialize.PbRowDataDeserializationSchema;
import org.apache.flink.table.types.logical.RowType;
import shop.Shop.Item;
import shop.Shop.Order;
import shop.Shop.Status;

/** The orders of examples/shop.proto, and the job that lands them in ORC files by day. */
final class Orders {
    static final String COLUMNS = """
            id BIGINT, customer STRING, status STRING, items ARRAY<ROW<sku STRING, quantity INT, price DOUBLE>>,
            placed_at ROW<seconds BIGINT, nanos INT>, labels MAP<STRING, STRING>, note STRING""";
    static final String INSERT =
            "INSERT INTO landed SELECT *, FROM_UNIXTIME(placed_at.seconds, 'yyyy-MM-dd') FROM orders";

    private Orders() { }

    /** Returns orders of three days, with the ids from 0. */
    static List<byte[]> generate(int count) {
        Random random = new Random(7);
        List<byte[]> orders = new ArrayList<>();
        for (int id = 0; id < count; id++) {
            Order.Builder order = Order.newBuilder().setId(id).setCustomer("Zoë " + random.nextInt(500))
                    .setStatus(Status.forNumber(random.nextInt(3))).setPlacedAt(Timestamp.newBuilder()
                            .setSeconds(1_767_225_600L + random.nextInt(3 * 86_400))
                            .setNanos(random.nextInt(1_000_000_000)));
            for (int n = random.nextInt(4); n > 0; n--) {
                order.addItems(Item.newBuilder().setSku("sku-" + random.nextInt(90)).setQuantity(n)
                        .setPrice(random.nextInt(10_000) / 100.0));
            }
            if (random.nextInt(4) == 0) {
                order.setNote("leave at the door").putLabels("channel", "web").putLabels("coupon", "c" + id);
            }
            orders.add(order.build().toByteArray());
        }
        return orders;
    }

    static String sinkTable(Path directory) {
        return Sql.table("landed", "(" + COLUMNS + ", placed_on STRING) PARTITIONED BY (placed_on)",
                List.of("connector", "filesystem", "path", directory.toUri().toString(), "format", "wirecol-orc"));
    }

    /** Returns what Flink's own decoder makes of the orders. */
    static List<Object> decodedByFlink(List<byte[]> orders) throws Exception {
        RowType type = TableTypes.parse(COLUMNS);
        PbRowDataDeserializationSchema stock = Rows.stockDecoder(Order.class, type, false);
        List<Object> rows = new ArrayList<>();
        for (byte[] order : orders) {
            rows.add(Rows.plain(stock.deserialize(order), type));
        }
        return rows;
    }

    /** Returns what orc-core finds in the committed files, by id. */
    static List<Object> landed(Path directory) throws IOException {
        List<Object> rows = OrcFiles.read(OrcFiles.committed(directory));
        rows.sort(Comparator.comparing(row -> (Long) ((List<?>) row).get(0)));
        return rows;
    }
}
