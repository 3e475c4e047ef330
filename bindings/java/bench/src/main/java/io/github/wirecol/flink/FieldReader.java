package io.github.wirecol.flink;

import java.util.List;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * Reads every value of a row through the typed getters, as Flink's operators do, and adds them up.
 *
 * <p>A string is read as UTF-8, the form that Flink's serializers, comparisons and chained operators all ask for.
 * Flink's decoder leaves that conversion until the first read.
 */
final class FieldReader {
    private final LogicalTypeRoot kind;
    private final FieldReader[] children;

    FieldReader(LogicalType type) {
        kind = type.getTypeRoot();
        List<LogicalType> types = type.getChildren();
        children = types.stream().map(FieldReader::new).toArray(FieldReader[]::new);
    }

    long readRow(RowData row) {
        long sum = 0;
        for (int i = 0; i < children.length; i++) {
            if (!row.isNullAt(i)) {
                FieldReader field = children[i];
                sum += switch (field.kind) {
                    case BOOLEAN -> row.getBoolean(i) ? 1 : 0;
                    case INTEGER -> row.getInt(i);
                    case BIGINT -> row.getLong(i);
                    case FLOAT -> Float.floatToRawIntBits(row.getFloat(i));
                    case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(i));
                    case VARCHAR -> readString(row.getString(i));
                    case ROW -> field.readRow(row.getRow(i, field.children.length));
                    case ARRAY -> field.children[0].readElements(row.getArray(i));
                    case MAP -> field.readMap(row.getMap(i));
                    default -> row.getBinary(i).length;
                };
            }
        }
        return sum;
    }

    private long readMap(MapData map) {
        return children[0].readElements(map.keyArray()) + children[1].readElements(map.valueArray());
    }

    private long readElements(ArrayData array) {
        long sum = 0;
        for (int i = 0; i < array.size(); i++) {
            if (!array.isNullAt(i)) {
                sum += switch (kind) {
                    case BOOLEAN -> array.getBoolean(i) ? 1 : 0;
                    case INTEGER -> array.getInt(i);
                    case BIGINT -> array.getLong(i);
                    case FLOAT -> Float.floatToRawIntBits(array.getFloat(i));
                    case DOUBLE -> Double.doubleToRawLongBits(array.getDouble(i));
                    case VARCHAR -> readString(array.getString(i));
                    case ROW -> readRow(array.getRow(i, children.length));
                    default -> array.getBinary(i).length;
                };
            }
        }
        return sum;
    }

    private static long readString(StringData string) {
        BinaryStringData utf8 = (BinaryStringData) string;
        int size = utf8.getSizeInBytes();
        return size == 0 ? 0 : size + utf8.byteAt(size - 1);
    }
}
