package io.github.wirecol.flink;

import io.github.wirecol.Reject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.kafka.source.split.KafkaPartitionSplitState;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.UserCodeClassLoader;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Emits a decoded record on the task's thread. A bad record fails the job, or is dropped, when its turn comes. */
final class RowEmitter implements RecordEmitter<ConsumerRecord<byte[], byte[]>, RowData, KafkaPartitionSplitState> {
    private static final Logger LOG = LoggerFactory.getLogger(RowEmitter.class);

    private final DecodingKafkaSource.Decoding decoding;
    private final Counter rejected;
    private final List<RowData> otherKeys = new ArrayList<>();
    private final ListCollector<RowData> otherKeyCollector = new ListCollector<>(otherKeys);

    RowEmitter(DecodingKafkaSource.Decoding decoding, SourceReaderContext context) throws Exception {
        this.decoding = decoding;
        rejected = context.metricGroup().getNumRecordsInErrorsCounter();
        if (decoding.otherKey() != null) {
            decoding.otherKey().open(new DeserializationSchema.InitializationContext() {
                @Override
                public MetricGroup getMetricGroup() {
                    return context.metricGroup().addGroup("deserializer");
                }

                @Override
                public UserCodeClassLoader getUserCodeClassLoader() {
                    return context.getUserCodeClassLoader();
                }
            });
        }
    }

    @Override
    public void emitRecord(ConsumerRecord<byte[], byte[]> element, SourceOutput<RowData> output,
            KafkaPartitionSplitState split) throws IOException {
        DecodedRecord record = (DecodedRecord) element;
        if (decoding.otherKey() != null) {
            decoding.otherKey().deserialize(record.key(), otherKeyCollector);
        }
        Reject badKey = record.keys == null ? null : record.keys.reject(record.index);
        Reject badValue = record.values.reject(record.index);
        if (badKey != null || badValue != null) {
            drop(record, badKey, badValue);
        } else if (decoding.otherKey() == null) {
            emit(record, record.keys == null ? null : record.keys.row(record.index), output);
        } else {
            // As in the stock connector, a record gives one row for each row of its key.
            for (RowData key : otherKeys) {
                emit(record, key, output);
            }
        }
        otherKeys.clear();
        split.setCurrentOffset(record.offset() + 1);
    }

    private void emit(DecodedRecord record, RowData key, SourceOutput<RowData> output) {
        output.collect(decoding.layout().assemble(key, record.values.row(record.index), record), record.timestamp());
    }

    private void drop(DecodedRecord record, Reject badKey, Reject badValue) throws IOException {
        rejected.inc();
        if (badKey != null && !decoding.key().ignoreParseErrors()) {
            throw failure(describe(record, "key", badKey));
        } else if (badValue != null && !decoding.value().ignoreParseErrors()) {
            throw failure(describe(record, "value", badValue));
        } else if (Long.bitCount(rejected.getCount()) == 1) {
            LOG.warn("Dropped bad record number {}; only the 1st, 2nd, 4th and so on are logged. {}",
                    rejected.getCount(),
                    badKey != null ? describe(record, "key", badKey) : describe(record, "value", badValue));
        }
    }

    private static IOException failure(String description) {
        return new IOException(description + ". The option protobuf.ignore-parse-errors drops such records.");
    }

    private static String describe(DecodedRecord record, String side, Reject reject) {
        return "The " + side + " at topic " + record.topic() + ", partition " + record.partition() + ", offset "
                + record.offset() + (reject.path().isEmpty() ? "" : ", field " + reject.path())
                + (reject.offset() < 0 ? "" : ", byte " + reject.offset()) + " cannot be decoded: " + reject.reason();
    }
}
