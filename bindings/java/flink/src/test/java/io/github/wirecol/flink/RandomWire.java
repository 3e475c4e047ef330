package io.github.wirecol.flink;

import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.WireFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Writes random messages as no serializer would: fields repeat, come in any order and either packing, and some are
 * unknown or have the wrong wire type, an unknown enum number or invalid UTF-8.
 */
final class RandomWire {
    private static final long[] NUMBERS = {0, 1, -1, 2, 127, 128, Integer.MAX_VALUE, Integer.MIN_VALUE, 0xffffffffL,
        Long.MAX_VALUE, Long.MIN_VALUE};
    private static final List<String> TEXTS = List.of("", "a", "b", "é", "日本語", "\uD83D\uDE00\0", "long ".repeat(30));
    private static final byte[] UTF8_EDGES = HexFormat.of().parseHex("61808f909fa0bfc0c2e0e2edf0f4f5ff");

    private final Random random;
    private boolean smallNumbers;

    RandomWire(long seed) {
        random = new Random(seed);
    }

    /** Messages nest at most {@code depth} levels below this one. */
    byte[] message(Descriptor type, int depth) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes);
        List<FieldDescriptor> fields = type.getFields();
        for (FieldDescriptor field : fields) {
            if (field.isRequired() && random.nextInt(10) > 0) {
                field(field, depth, out);
            }
        }
        Set<FieldDescriptor> sent = new HashSet<>();
        Map<OneofDescriptor, FieldDescriptor> chosen = new HashMap<>();
        for (int n = random.nextInt(fields.size() + 2); n > 0; n--) {
            FieldDescriptor field = fields.get(random.nextInt(fields.size()));
            if (random.nextInt(15) == 0) {
                out.writeFixed32(random.nextBoolean() ? 999 : field.getNumber(), random.nextInt(1 << 16));
            } else if (field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
                field(field, depth, out);
                chosen.put(field.getContainingOneof(), field);
            } else if (depth > 0 && (sent.add(field) || mayRepeat(field, chosen))) {
                field(field, depth, out);
                chosen.put(field.getContainingOneof(), field);
            }
        }
        out.flush();
        return bytes.toByteArray();
    }

    /** protobuf-java wrongly remembers a displaced message of a oneof, so such an arm must not come back. */
    private static boolean mayRepeat(FieldDescriptor field, Map<OneofDescriptor, FieldDescriptor> chosen) {
        return field.isRepeated() || field.getMessageType().getRealOneofs().isEmpty()
                && (field.getContainingOneof() == null || chosen.get(field.getContainingOneof()) == field);
    }

    /**
     * Returns a message cut short, or with one bit changed. Its numbers are small, as damage would turn a long varint
     * into one that protobuf-java misreads.
     */
    byte[] damaged(Descriptor type, int depth) throws IOException {
        smallNumbers = true;
        byte[] message = message(type, depth);
        smallNumbers = false;
        if (message.length == 0 || random.nextBoolean()) {
            return Arrays.copyOf(message, random.nextInt(message.length + 1));
        }
        byte[] changed = message.clone();
        changed[random.nextInt(changed.length)] ^= (byte) (1 << random.nextInt(8));
        return changed;
    }

    private void field(FieldDescriptor field, int depth, CodedOutputStream out) throws IOException {
        if (field.isPackable() && random.nextBoolean()) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            CodedOutputStream packed = CodedOutputStream.newInstance(bytes);
            for (int n = random.nextInt(4); n > 0; n--) {
                scalar(field, packed);
            }
            packed.flush();
            out.writeByteArray(field.getNumber(), bytes.toByteArray());
            return;
        }
        out.writeTag(field.getNumber(), field.getLiteType().getWireType());
        switch (field.getType()) {
            case MESSAGE -> out.writeByteArrayNoTag(message(field.getMessageType(), depth - 1));
            case GROUP -> {
                out.writeRawBytes(message(field.getMessageType(), depth - 1));
                out.writeTag(field.getNumber(), WireFormat.WIRETYPE_END_GROUP);
            }
            case STRING, BYTES -> out.writeByteArrayNoTag(text());
            default -> scalar(field, out);
        }
    }

    private void scalar(FieldDescriptor field, CodedOutputStream out) throws IOException {
        long number = random.nextBoolean() ? NUMBERS[random.nextInt(NUMBERS.length)]
                : random.nextLong() >> random.nextInt(64);
        if (field.getType() == FieldDescriptor.Type.ENUM && random.nextInt(8) > 0) {
            List<EnumValueDescriptor> values = field.getEnumType().getValues();
            number = values.get(random.nextInt(values.size())).getNumber();
        }
        number &= smallNumbers ? 0xffff : -1;
        switch (field.getLiteType().getWireType()) {
            case WireFormat.WIRETYPE_FIXED32 -> out.writeFixed32NoTag((int) number);
            case WireFormat.WIRETYPE_FIXED64 -> out.writeFixed64NoTag(number);
            default -> out.writeUInt64NoTag(number);
        }
    }

    private byte[] text() {
        if (random.nextInt(12) > 0) {
            return TEXTS.get(random.nextInt(TEXTS.size())).getBytes(StandardCharsets.UTF_8);
        }
        byte[] bytes = new byte[1 + random.nextInt(5)];
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = UTF8_EDGES[random.nextInt(UTF8_EDGES.length)];
        }
        return bytes;
    }
}
