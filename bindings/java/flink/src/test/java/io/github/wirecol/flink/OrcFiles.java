package io.github.wirecol.flink;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DecimalColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.StructColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;

/** Reads ORC with Apache's orc-core, into the plain values of {@link Rows}. */
final class OrcFiles {
    private static final Configuration HADOOP = new Configuration(false);

    /** protobuf-java warns about each of ORC 1.5's old generated classes. The field keeps the setting alive. */
    private static final Logger PROTOBUF_LOG = Logger.getLogger("com.google.protobuf");

    static {
        PROTOBUF_LOG.setLevel(Level.SEVERE);
    }

    private OrcFiles() { }

    /** Returns the files that a sink has committed. The others are hidden. */
    static List<Path> committed(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> file.getFileName().toString().startsWith("part-")).toList();
        }
    }

    static Reader open(Path file) throws IOException {
        return OrcFile.createReader(new org.apache.hadoop.fs.Path(file.toUri()), OrcFile.readerOptions(HADOOP));
    }

    static List<Object> read(List<Path> files) throws IOException {
        List<Object> rows = new ArrayList<>();
        for (Path file : files) {
            Reader reader = open(file);
            VectorizedRowBatch batch = reader.getSchema().createRowBatch();
            try (RecordReader records = reader.rows()) {
                while (records.nextBatch(batch)) {
                    for (int i = 0; i < batch.size; i++) {
                        rows.add(fields(batch.cols, reader.getSchema(), i));
                    }
                }
            }
        }
        return rows;
    }

    private static List<Object> fields(ColumnVector[] columns, TypeDescription struct, int row) {
        List<Object> fields = new ArrayList<>();
        for (int i = 0; i < columns.length; i++) {
            fields.add(value(columns[i], struct.getChildren().get(i), row));
        }
        return fields;
    }

    private static List<Object> range(ColumnVector column, TypeDescription type, long start, long count) {
        List<Object> items = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            items.add(value(column, type, (int) start + i));
        }
        return items;
    }

    private static Object value(ColumnVector column, TypeDescription type, int row) {
        int i = column.isRepeating ? 0 : row;
        if (!column.noNulls && column.isNull[i]) {
            return null;
        } else if (column instanceof BytesColumnVector b) {
            byte[] bytes = b.length[i] == 0 ? new byte[0]
                    : Arrays.copyOfRange(b.vector[i], b.start[i], b.start[i] + b.length[i]);
            return type.getCategory() == TypeDescription.Category.BINARY ? HexFormat.of().formatHex(bytes)
                    : Rows.text(bytes);
        } else if (column instanceof ListColumnVector list) {
            return range(list.child, type.getChildren().get(0), list.offsets[i], list.lengths[i]);
        } else if (column instanceof MapColumnVector map) {
            return Rows.map(range(map.keys, type.getChildren().get(0), map.offsets[i], map.lengths[i]),
                    range(map.values, type.getChildren().get(1), map.offsets[i], map.lengths[i]));
        }
        return switch (type.getCategory()) {
            case STRUCT -> fields(((StructColumnVector) column).fields, type, i);
            case INT -> (int) ((LongColumnVector) column).vector[i];
            case FLOAT, DOUBLE -> ((DoubleColumnVector) column).vector[i];
            case DECIMAL -> ((DecimalColumnVector) column).vector[i].toString();
            case TIMESTAMP -> ((TimestampColumnVector) column).asScratchTimestamp(i).toLocalDateTime();
            default -> ((LongColumnVector) column).vector[i];
        };
    }
}
