package io.github.wirecol.flink;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record, and its place in the decoded batches of its poll. The stock reader passes it along as any other. */
final class DecodedRecord extends ConsumerRecord<byte[], byte[]> {
    /** Null unless the key is protobuf. */
    final RowDecoder.Batch keys;
    final RowDecoder.Batch values;
    final int index;

    /** The value's bytes are left behind, so that they can be collected while the record waits in the queue. */
    DecodedRecord(ConsumerRecord<byte[], byte[]> record, RowDecoder.Batch keys, RowDecoder.Batch values, int index) {
        super(record.topic(), record.partition(), record.offset(), record.timestamp(), record.timestampType(),
                record.serializedKeySize(), record.serializedValueSize(), record.key(), null, record.headers(),
                record.leaderEpoch());
        this.keys = keys;
        this.values = values;
        this.index = index;
    }
}
