package io.github.wirecol.flink;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** The table that a user would declare for a message. */
final class TableTypes {
    private TableTypes() { }

    static RowType parse(String columns) {
        return (RowType) LogicalTypeParser.parse("ROW<" + columns + ">", TableTypes.class.getClassLoader());
    }

    /** Has every field. A message type appears at most {@code repeats} times on a path; deeper fields are left out. */
    static RowType of(Descriptor message, LogicalType enums, int repeats) {
        return row(message, enums, repeats, new ArrayList<>());
    }

    private static RowType row(Descriptor message, LogicalType enums, int repeats, List<Descriptor> path) {
        if (Collections.frequency(path, message) == repeats) {
            return null;
        }
        path.add(message);
        List<RowType.RowField> fields = new ArrayList<>();
        for (FieldDescriptor field : message.getFields()) {
            LogicalType type = value(field.isMapField() ? field.getMessageType().getFields().get(1)
                    : field, enums, repeats, path);
            if (type != null && field.isMapField()) {
                type = new MapType(value(field.getMessageType().getFields().get(0), enums, repeats, path), type);
            } else if (type != null && field.isRepeated()) {
                type = new ArrayType(type);
            }
            if (type != null) {
                fields.add(new RowType.RowField(field.getName(), type));
            }
        }
        path.remove(path.size() - 1);
        return fields.isEmpty() ? null : new RowType(fields);
    }

    private static LogicalType value(FieldDescriptor field, LogicalType enums, int repeats, List<Descriptor> path) {
        return switch (field.getJavaType()) {
            case INT -> new IntType();
            case LONG -> new BigIntType();
            case FLOAT -> new FloatType();
            case DOUBLE -> new DoubleType();
            case BOOLEAN -> new BooleanType();
            case STRING -> VarCharType.STRING_TYPE;
            case BYTE_STRING -> new VarBinaryType(VarBinaryType.MAX_LENGTH);
            case ENUM -> enums;
            case MESSAGE -> row(field.getMessageType(), enums, repeats, path);
        };
    }
}
