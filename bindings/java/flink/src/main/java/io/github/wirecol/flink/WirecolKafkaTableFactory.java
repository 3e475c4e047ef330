package io.github.wirecol.flink;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;

/**
 * {@code 'connector' = 'wirecol-kafka'}: Flink's Kafka connector, with each poll's protobuf decoded in one native call.
 *
 * <p>Flink instantiates every factory on the class path. So this class names no class of the Kafka connector, which a
 * user of the ORC format need not have.
 */
public final class WirecolKafkaTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    @Override
    public String factoryIdentifier() {
        return "wirecol-kafka";
    }

    /** The stock factory declares and validates the options. */
    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        try {
            return KafkaTablePlanner.source(context);
        } catch (LinkageError e) {
            throw explain(e);
        }
    }

    /** Writing is the stock connector's, so that one table can be both read and written. */
    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        try {
            return KafkaTablePlanner.sink(context);
        } catch (LinkageError e) {
            throw explain(e);
        }
    }

    private static ValidationException explain(LinkageError e) {
        if (e instanceof UnsatisfiedLinkError || !String.valueOf(e.getMessage()).contains("kafka")) {
            throw e;
        }
        return new ValidationException("wirecol-kafka needs Flink's Kafka connector 5.0 beside it:"
                + " flink-sql-connector-kafka for the jar wirecol-flink-*-sql.jar, and flink-connector-kafka with"
                + " kafka-clients for the other wirecol-flink jars.", e);
    }
}
