package io.github.wirecol.flink;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplit;
import org.apache.flink.streaming.connectors.kafka.config.BoundedMode;
import org.apache.flink.streaming.connectors.kafka.config.StartupMode;
import org.apache.flink.streaming.connectors.kafka.table.KafkaDynamicSource;
import org.apache.flink.streaming.connectors.kafka.table.KafkaDynamicTableFactory;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.kafka.common.TopicPartition;

/** Splits a table's options: the protobuf ones are ours, and the stock factory interprets all the others. */
final class KafkaTablePlanner extends KafkaDynamicTableFactory {
    private static final String FORMAT = "format";
    private static final List<String> SIDES = List.of("", "key.", "value.");

    private KafkaTablePlanner() { }

    static DynamicTableSink sink(Context context) {
        return new KafkaDynamicTableFactory().createDynamicTableSink(context);
    }

    static DynamicTableSource source(Context context) {
        // This fails to link if only one of this jar and the connector has Kafka relocated. Better now than later.
        new KafkaPartitionSplit(new TopicPartition("", 0), 0);
        Map<String, String> options = context.getCatalogTable().getOptions();
        String valueSide = options.containsKey(FORMAT) ? "" : "value.";
        if (!isProtobuf(options, valueSide)) {
            throw new ValidationException("wirecol-kafka needs 'format' = 'protobuf' or 'value.format' = 'protobuf'."
                    + " For another format, use 'connector' = 'kafka'.");
        }
        if (context.getPrimaryKeyIndexes().length > 0) {
            throw new ValidationException("The table " + context.getObjectIdentifier().asSummaryString()
                    + " cannot have a PRIMARY KEY, because its protobuf records are inserts only.");
        }
        StockSource stock = (StockSource) new KafkaTablePlanner().createDynamicTableSource(
                new FactoryUtil.DefaultDynamicTableContext(context.getObjectIdentifier(),
                        context.getCatalogTable().copy(withoutProtobuf(options)),
                        withoutProtobuf(context.getEnrichmentOptions()), context.getConfiguration(),
                        context.getClassLoader(), context.isTemporary()));
        ProtobufFormat key = !isProtobuf(options, "key.") ? null
                : plan(context, "key.", stock.keyRowType(), stock.defaultSubject("-key"));
        return new KafkaTableSource(
                stock, key, plan(context, valueSide, stock.valueRowType(), stock.defaultSubject("-value")));
    }

    private static boolean isProtobuf(Map<String, String> options, String side) {
        return ProtobufFormat.NAME.equals(options.get(side + FORMAT));
    }

    /** Flink's protobuf format need not be installed, so "raw", which always is, stands in. It never runs. */
    private static Map<String, String> withoutProtobuf(Map<String, String> options) {
        Map<String, String> others = new HashMap<>(options);
        for (String side : SIDES) {
            if (isProtobuf(options, side)) {
                others.put(side + FORMAT, "raw");
                others.keySet().removeIf(key -> key.startsWith(side + ProtobufFormat.NAME + "."));
            }
        }
        return others;
    }

    private static ProtobufFormat plan(Context context, String side, RowType columns, String defaultSubject) {
        String prefix = side + ProtobufFormat.NAME + ".";
        Map<String, String> own = new HashMap<>();
        context.getCatalogTable().getOptions().forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                own.put(key.substring(prefix.length()), value);
            }
        });
        return ProtobufFormat.plan(own, prefix, columns, defaultSubject, context.getClassLoader());
    }

    @Override
    protected KafkaDynamicSource createKafkaTableSource(DataType physicalType,
            DecodingFormat<DeserializationSchema<RowData>> keyFormat,
            DecodingFormat<DeserializationSchema<RowData>> valueFormat, int[] keyColumns, int[] valueColumns,
            String keyPrefix, List<String> topics, Pattern topicPattern, Properties properties, StartupMode startup,
            Map<TopicPartition, Long> startOffsets, long startMillis, BoundedMode bounded,
            Map<TopicPartition, Long> endOffsets, long endMillis, String table, Integer parallelism) {
        return new StockSource(physicalType, keyFormat, valueFormat, keyColumns, valueColumns, keyPrefix, topics,
                topicPattern, properties, startup, startOffsets, startMillis, bounded, endOffsets, endMillis, table,
                parallelism);
    }
}
