package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.wirecol.Decoder;
import io.github.wirecol.OrcWriter;
import io.github.wirecol.flink.WirecolOrcWriterFactory;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsumerTest {
    @TempDir
    Path directory;

    @Test
    void protobufToOrc() throws IOException {
        Path file = directory.resolve("orders.orc");
        try (RootAllocator allocator = new RootAllocator();
                Decoder decoder = Decoder.fromProto(Path.of("../../../examples/shop.proto"), "shop.Order")
                        .open(allocator);
                VectorSchemaRoot rows = decoder.decode(new byte[][] {{18, 3, 'A', 'd', 'a'}})) {
            assertEquals("[Ada]", rows.getVector("customer").toString());
            OrcWriter.builder(rows.getSchema()).option("compression", "none")
                    .write(allocator, file, writer -> writer.write(rows));
        }
        assertOrcWithAda(file);
    }

    @Test
    void flinkRowsToOrc() throws IOException {
        Path file = directory.resolve("rows.orc");
        try (var out = new LocalDataOutputStream(file.toFile())) {
            var writer = new WirecolOrcWriterFactory(RowType.of(VarCharType.STRING_TYPE), Map.of("compress", "NONE"))
                    .create(out);
            writer.addElement(GenericRowData.of(StringData.fromString("Ada")));
            writer.finish();
        }
        assertOrcWithAda(file);
    }

    private static void assertOrcWithAda(Path file) throws IOException {
        String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
        assertTrue(bytes.startsWith("ORC") && bytes.contains("Ada"));
    }
}
