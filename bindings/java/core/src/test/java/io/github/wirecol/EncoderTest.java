package io.github.wirecol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.InvalidProtocolBufferException;
import io.github.wirecol.proto.Event;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.Text;
import org.apache.arrow.vector.util.ValueVectorUtility;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EncoderTest extends LeakChecked {
    private static final String AVRO = """
            {"type": "record", "name": "Test", "fields": [
              {"name": "a", "type": "long"},
              {"name": "b", "type": ["null", "string"]},
              {"name": "day", "type": {"type": "int", "logicalType": "date"}},
              {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
              {"name": "tag", "type": {"type": "fixed", "name": "Tag", "size": 2}},
              {"name": "nothing", "type": "null"},
              {"name": "suit", "type": {"type": "enum", "name": "Suit", "symbols": ["HEARTS", "CLUBS"]}}]}
            """;

    @Test
    void protobufJavaParsesWhatIsEncoded() throws InvalidProtocolBufferException {
        List<Event> events = Events.random(500, 3);
        try (Decoder decoder = Decoder.fromMessage(Event.class).open(allocator);
                Encoder encoder = Encoder.fromMessage(Event.class).open(allocator);
                VectorSchemaRoot rows = decoder.decode(Events.serialize(events));
                VarBinaryVector vector = encoder.encode(rows)) {
            ValueVectorUtility.validateFull(vector);
            byte[][] bytes = encoder.encodeToBytes(rows);
            assertThat(bytes.length).isEqualTo(vector.getValueCount()).isEqualTo(events.size());
            for (int i = 0; i < bytes.length; i++) {
                assertThat(Event.parseFrom(bytes[i])).isEqualTo(events.get(i));
                assertThat(vector.get(i)).isEqualTo(bytes[i]);
            }
        }
    }

    @Test
    void tombstonesComeBackAsNulls() {
        byte[][] messages = {null, {0x08, 0x01}, {}};
        try (Decoder decoder = Decoder.fromMessage(Event.class).option("tombstone_column", "gone").open(allocator);
                Encoder encoder = Encoder.fromMessage(Event.class).option("tombstone_column", "gone").open(allocator);
                VectorSchemaRoot rows = decoder.decode(messages)) {
            assertThat(encoder.encodeToBytes(rows)).isDeepEqualTo(messages);
        }
    }

    @Test
    void avroGoesBothWays() {
        // 27, "foo", day 1, 1.23, two bytes, CLUBS; then -1, null, day 0, -0.01, two bytes, HEARTS.
        byte[][] messages = {HexFormat.of().parseHex("360206666f6f02027b010202"),
                HexFormat.of().parseHex("01000002ff030400")};
        try (Decoder decoder = Decoder.fromAvro(AVRO).open(allocator);
                Encoder encoder = Encoder.fromAvro(AVRO).open(allocator);
                VectorSchemaRoot rows = decoder.decode(messages)) {
            assertThat(rows.getFieldVectors()).extracting(vector -> vector.getObject(0)).containsExactly(27L,
                    new Text("foo"), 1, new BigDecimal("1.23"), new byte[] {1, 2}, null, new Text("CLUBS"));
            assertThat(encoder.encodeToBytes(rows)).isDeepEqualTo(messages);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {32, 64})
    void narrowDecimalsAreRefusedEverywhere(int bits) {
        Schema narrow = new Schema(List.of(Field.nullable("price", new ArrowType.Decimal(5, 2, bits))));
        try (Encoder encoder = Encoder.fromAvro(AVRO).open(allocator);
                VectorSchemaRoot rows = VectorSchemaRoot.create(narrow, allocator)) {
            assertThat(List.<ThrowingCallable>of(
                    () -> Decoder.fromAvro(AVRO).schema(narrow).open(allocator).close(),
                    () -> OrcWriter.builder(narrow).open(allocator, OutputStream.nullOutputStream()).abort(),
                    () -> encoder.encodeToBytes(rows)))
                    .allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(SchemaException.class)
                            .hasMessageContaining("price is a decimal of " + bits + " bits"));
        }
    }

    @Test
    void aBadValueNamesItsRowAndColumn() {
        String suits = """
                {"type": "record", "name": "Card", "fields": [
                  {"name": "suit", "type": {"type": "enum", "name": "Suit", "symbols": ["HEARTS"]}}]}
                """;
        try (Encoder encoder = Encoder.fromAvro(suits).open(allocator);
                VarCharVector suit = new VarCharVector("suit", allocator)) {
            suit.setSafe(0, new Text("HEARTS"));
            suit.setSafe(1, new Text("CUPS"));
            suit.setValueCount(2);
            assertThatThrownBy(() -> encoder.encode(VectorSchemaRoot.of(suit)))
                    .isInstanceOfSatisfying(DecodeException.class, e -> {
                        assertThat(e.index()).isEqualTo(1);
                        assertThat(e.path()).isEqualTo("suit");
                    });
        }
    }
}
