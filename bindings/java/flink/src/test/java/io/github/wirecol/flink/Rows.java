package io.github.wirecol.flink;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.flink.formats.protobuf.PbFormatConfig;
import org.apache.flink.formats.protobuf.deserialize.PbRowDataDeserializationSchema;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Flink's rows as plain lists, maps and values that can be compared, and Flink's own decoder to compare with. */
final class Rows {
    private Rows() { }

    /** Returns Flink's decoder, which gives null for a record that it rejects. */
    static PbRowDataDeserializationSchema stockDecoder(Class<?> message, RowType type, boolean readDefaultValues)
            throws Exception {
        PbRowDataDeserializationSchema stock = new PbRowDataDeserializationSchema(
                type, null, new PbFormatConfig(message.getName(), true, readDefaultValues, ""));
        stock.open(null);
        return stock;
    }

    static Object plain(Object value, LogicalType type) {
        List<LogicalType> types = type.getChildren();
        if (value instanceof RowData row) {
            List<Object> fields = new ArrayList<>();
            for (int i = 0; i < types.size(); i++) {
                fields.add(plain(RowData.createFieldGetter(types.get(i).copy(true), i).getFieldOrNull(row),
                        types.get(i)));
            }
            return fields;
        } else if (value instanceof ArrayData array) {
            return elements(array, types.get(0));
        } else if (value instanceof MapData map) {
            return map(elements(map.keyArray(), types.get(0)), elements(map.valueArray(), types.get(1)));
        } else if (value instanceof StringData text) {
            return text(text.toBytes());
        }
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
    }

    /** Keeps each byte. Decoding the UTF-8 would hide a difference in how invalid bytes were replaced. */
    static String text(byte[] utf8) {
        return new String(utf8, StandardCharsets.ISO_8859_1);
    }

    static Map<Object, Object> map(List<Object> keys, List<Object> values) {
        Map<Object, Object> map = new HashMap<>();
        for (int i = 0; i < keys.size(); i++) {
            map.put(keys.get(i), values.get(i));
        }
        return map;
    }

    private static List<Object> elements(ArrayData array, LogicalType type) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
        List<Object> elements = new ArrayList<>();
        for (int i = 0; i < array.size(); i++) {
            elements.add(plain(getter.getElementOrNull(array, i), type));
        }
        return elements;
    }
}
