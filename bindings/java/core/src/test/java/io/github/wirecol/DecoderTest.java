package io.github.wirecol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.github.wirecol.proto.Event;
import io.github.wirecol.proto.Place;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.arrow.vector.util.TransferPair;
import org.apache.arrow.vector.util.ValueVectorUtility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DecoderTest extends LeakChecked {
    private final List<Event> events = Events.random(300, 1);
    private final byte[][] messages = Events.serialize(events);

    private Decoder open() {
        return Decoder.fromMessage(Event.class).open(allocator);
    }

    @Test
    void theJarAndTheLibraryHaveOneVersion() {
        assertThat(Wirecol.version()).isEqualTo(System.getProperty("project.version"));
    }

    @Test
    void everySourceOfASchemaDecodesAlike() {
        Path protos = Path.of("src/test/protobuf");
        for (Decoder.Builder builder : List.of(Decoder.fromMessage(Event.class),
                Decoder.fromDescriptorSet(Events.descriptorSet(), "events.Event"),
                Decoder.fromProto(protos.resolve("events.proto"), "events.Event", protos))) {
            try (Decoder decoder = builder.open(allocator); VectorSchemaRoot rows = decoder.decode(messages)) {
                Events.assertRows(rows, events);
                assertThat(allocator.getAllocatedMemory()).isPositive();
            }
        }
    }

    @Test
    void shortMessagesOfEverySizeArriveWhole() {
        String text = IntStream.range(0, 60).mapToObj(Integer::toString).collect(Collectors.joining());
        List<Event> all = IntStream.range(0, 100)
                .mapToObj(size -> Event.newBuilder().setName(text.substring(0, size)).build()).toList();
        try (Decoder decoder = open(); VectorSchemaRoot rows = decoder.decode(Events.serialize(all))) {
            Events.assertRows(rows, all);
        }
    }

    @Test
    void takesHeapDirectAndReadOnlyBuffersWithoutMovingThem() {
        List<Event> all = new ArrayList<>(events);
        all.add(1, Event.newBuilder().setName("x".repeat(200_000)).build());
        ByteBuffer[] buffers = new ByteBuffer[all.size()];
        for (int i = 0; i < buffers.length; i++) {
            byte[] bytes = all.get(i).toByteArray();
            ByteBuffer buffer = i % 3 == 1 ? ByteBuffer.allocateDirect(bytes.length + 9)
                    : ByteBuffer.allocate(bytes.length + 9);
            buffer = buffer.position(2).slice().position(3).put(bytes).flip().position(3);
            buffers[i] = i % 3 == 2 ? buffer.asReadOnlyBuffer() : buffer;
        }
        try (Decoder decoder = open(); VectorSchemaRoot rows = decoder.decode(buffers)) {
            Events.assertRows(rows, all);
            assertThat(buffers).allMatch(buffer -> buffer.position() == 3);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"VARBINARY", "LARGEVARBINARY", "VIEWVARBINARY"})
    void takesBinaryVectors(MinorType type) {
        try (Decoder decoder = Decoder.fromMessage(Event.class).option("null_messages", "skip").open(allocator);
                FieldVector vector = Field.nullable("value", type.getType()).createVector(allocator)) {
            try (VectorSchemaRoot none = decoder.decode(vector)) {
                assertThat(none.getRowCount()).isZero();
            }
            for (int i = 0; i < messages.length; i++) {
                ((VariableWidthFieldVector) vector).setSafe(2 * i, messages[i]);
            }
            vector.setValueCount(2 * messages.length);
            try (VectorSchemaRoot rows = decoder.decode(vector)) {
                Events.assertRows(rows, events);
            }
        }
    }

    @Test
    void aRootCanBeFilledAgain() {
        try (Decoder decoder = open(); VectorSchemaRoot rows = VectorSchemaRoot.create(decoder.schema(), allocator)) {
            for (int count : new int[] {5, 0, 9000, 1, 64}) {
                List<Event> batch = Events.random(count, count);
                decoder.decode(Events.serialize(batch), rows);
                Events.assertRows(rows, batch);
            }
        }
    }

    @Test
    void aRootWhoseVectorsNoLongerMatchItsSchemaIsRefused() {
        try (Decoder decoder = open(); VectorSchemaRoot grown = decoder.decode(messages);
                IntVector narrow = new IntVector("id", allocator)) {
            try (VectorSchemaRoot closed = decoder.decode(messages)) {
                closed.close();
                assertThatThrownBy(() -> decoder.decode(messages, closed)).isInstanceOf(SchemaException.class)
                        .hasMessageContaining("place");
            }

            List<FieldVector> columns = new ArrayList<>(grown.getFieldVectors());
            columns.set(0, narrow);
            assertThatThrownBy(() -> decoder.decode(messages, new VectorSchemaRoot(decoder.schema(), columns, 0)))
                    .isInstanceOf(SchemaException.class).hasMessageContaining("vector id");

            ((StructVector) grown.getVector("place"))
                    .addOrGet("extra", FieldType.nullable(MinorType.INT.getType()), IntVector.class);
            assertThatThrownBy(() -> decoder.decode(messages, grown)).isInstanceOf(SchemaException.class)
                    .hasMessageContaining("place");
        }
    }

    @Test
    void aColumnOutlivesItsRootAndItsDecoderInAnotherAllocator() {
        try (BufferAllocator other = allocator.newChildAllocator("other", 0, Long.MAX_VALUE)) {
            TransferPair pair;
            try (Decoder decoder = open(); VectorSchemaRoot rows = decoder.decode(messages)) {
                pair = rows.getVector("name").getTransferPair(other);
                pair.transfer();
            }
            assertThat(Wirecol.allocatedBytes()).isPositive();
            assertThat(pair.getTo().getObject(299)).hasToString(events.get(299).getName());
            pair.getTo().close();
        }
    }

    @Test
    void aBadMessageThrowsWithItsPlaceAndLeavesTheRootAlone() {
        byte[] badCity = {0x2a, 0x00, 0x2a, 0x03, 0x0a, 0x01, (byte) 0xff};
        try (Decoder decoder = open(); VectorSchemaRoot rows = decoder.decode(messages)) {
            assertThatThrownBy(() -> decoder.decode(new byte[][] {messages[0], badCity}, rows))
                    .isInstanceOfSatisfying(DecodeException.class, e -> {
                        assertThat(e.index()).isEqualTo(1);
                        assertThat(e.code()).isEqualTo("invalid_utf8");
                        assertThat(e.path()).isEqualTo("visits[1].city");
                        assertThat(e.offset()).isBetween(4L, 6L);
                    });
            assertThatThrownBy(() -> decoder.decode(new byte[][] {badCity})).isInstanceOf(DecodeException.class);
            Events.assertRows(rows, events);
        }
    }

    @Test
    void tryDecodeListsBadMessagesWithTheirBytes() {
        try (Decoder decoder = Decoder.fromMessage(Event.class).option("null_messages", "reject").open(allocator);
                VectorSchemaRoot rows = VectorSchemaRoot.create(decoder.schema(), allocator)) {
            List<Reject> rejects = decoder.tryDecode(new byte[][] {Events.TRUNCATED, messages[0], null, messages[1]},
                    rows);
            Events.assertRows(rows, events.subList(0, 2));
            assertThat(rejects).extracting(Reject::index, Reject::position, Reject::code, Reject::message)
                    .containsExactly(tuple(0L, -1L, "malformed", Events.TRUNCATED),
                            tuple(2L, -1L, "null_message", null));
            assertThat(rejects.get(0).reason()).isNotEmpty();
        }
    }

    @Test
    void aTombstoneIsARowOfNullsAndAnEmptyMessageIsNot() {
        try (Decoder decoder = open(); VectorSchemaRoot rows = decoder.decode(new byte[][] {null, {}})) {
            assertThat(rows.getVector("id").getObject(0)).isNull();
            assertThat(rows.getVector("id").getObject(1)).isEqualTo(0L);
        }
    }

    @Test
    void takesListOptionsAndATargetSchema() {
        try (Decoder decoder = Decoder.fromMessage(Event.class).option("columns", List.of("id", "place.city"))
                .open(allocator)) {
            assertThat(decoder.schema().getFields()).extracting(Field::getName).containsExactly("id", "place");
        }
        Schema target = new Schema(List.of(
                new Field("codes", FieldType.nullable(ArrowType.LargeList.INSTANCE),
                        List.of(Field.nullable("item", new ArrowType.Int(64, true)))),
                Field.nullable("city", ArrowType.LargeUtf8.INSTANCE)));
        byte[][] place = {Place.newBuilder().setCity("Oslo").addCodes(-1).addCodes(2).build().toByteArray()};
        try (Decoder decoder = Decoder.fromMessage(Place.class).schema(target).open(allocator);
                VectorSchemaRoot rows = decoder.decode(place)) {
            ValueVectorUtility.validateFull(rows);
            assertThat(rows.contentToTSVString()).isEqualTo("codes\tcity\n[4294967295,2]\tOslo\n");
        }
    }

    @Test
    void mistakesHaveTheirOwnExceptions() {
        assertThatThrownBy(() -> Decoder.fromDescriptorSet(Events.descriptorSet(), "events.Evnt").open(allocator))
                .isInstanceOf(SchemaException.class).hasMessageContaining("events.Event");
        assertThatThrownBy(() -> Decoder.fromMessage(Event.class).option("colour", 1).open(allocator))
                .isInstanceOf(IllegalArgumentException.class).hasMessageContaining("colour");
        assertThatThrownBy(() -> Decoder.fromMessage(Event.class).option("explode", "visits\0x").open(allocator))
                .isInstanceOf(IllegalArgumentException.class).hasMessageContaining("NUL");
        assertThatThrownBy(() -> Decoder.fromMessage(io.github.wirecol.proto.Events.class))
                .isInstanceOf(IllegalArgumentException.class).hasMessageContaining("Outer$Inner");
        try (Decoder decoder = Decoder.fromMessage(Event.class).option("max_message_bytes", 4).open(allocator);
                VectorSchemaRoot other = VectorSchemaRoot.of(new BigIntVector("id", allocator))) {
            assertThatThrownBy(() -> decoder.decode(messages))
                    .isInstanceOfSatisfying(LimitException.class, e -> assertThat(e.index()).isZero());
            assertThatThrownBy(() -> decoder.decode(messages, other)).isInstanceOf(SchemaException.class);
            assertThatThrownBy(() -> decoder.decode(other.getVector(0))).isInstanceOf(IllegalArgumentException.class);
        }
    }

    @Test
    void theAllocatorsLimitHolds() {
        try (BufferAllocator small = allocator.newChildAllocator("small", 0, 10_000);
                Decoder decoder = Decoder.fromMessage(Event.class).open(small)) {
            assertThatThrownBy(() -> decoder.decode(messages)).isInstanceOf(OutOfMemoryException.class);
            try (VectorSchemaRoot rows = decoder.decode(Arrays.copyOf(messages, 2))) {
                Events.assertRows(rows, events.subList(0, 2));
            }
        }
    }

    @Test
    void closingWhileAnotherThreadDecodesIsSafe() throws InterruptedException {
        Decoder decoder = open();
        CountDownLatch running = new CountDownLatch(20);
        CompletableFuture<Void> worker = CompletableFuture.runAsync(() -> {
            while (true) {
                running.countDown();
                decoder.decode(messages).close();
            }
        });
        running.await();
        decoder.close();
        decoder.close();
        assertThatThrownBy(worker::join).cause().isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("closed");
    }
}
