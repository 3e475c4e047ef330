package io.github.wirecol.flink;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.apache.flink.formats.protobuf.util.PbFormatUtils;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

/** One of the workloads that {@code make bench-data} writes, and the generated classes that Flink needs to read it. */
record Workload(Path directory, String name, String message, byte[] descriptorSet, byte[][] messages) {
    static final List<String> NAMES = List.of("nexmark_small", "nexmark", "flat", "wide_dense", "wide_sparse",
            "envelope", "packed", "string_maps", "long_text", "unicode_text", "otlp_spans", "gtfs_entities");

    static Workload read(Path directory, String name) throws IOException {
        List<byte[]> messages = new ArrayList<>();
        try (InputStream file = Files.newInputStream(directory.resolve(name + ".bin"))) {
            for (CodedInputStream in = CodedInputStream.newInstance(file); !in.isAtEnd();) {
                messages.add(in.readByteArray());
            }
        }
        return new Workload(directory, name, Files.readString(directory.resolve(name + ".type")).strip(),
                Files.readAllBytes(directory.resolve(name + ".desc")), messages.toArray(byte[][]::new));
    }

    /** Cuts the messages into whole batches, and drops the remainder. */
    List<byte[][]> batches(int rows) {
        return IntStream.range(0, messages.length / rows)
                .mapToObj(i -> Arrays.copyOfRange(messages, i * rows, (i + 1) * rows)).toList();
    }

    /** Returns the table of every field. SQL has no recursive types, so it ends where a message would repeat. */
    RowType table() throws IOException, DescriptorValidationException {
        return TableTypes.of(descriptor(), VarCharType.STRING_TYPE, 1);
    }

    /** Loads the generated class. Flink looks for it in the thread's class loader, so this sets that too. */
    Class<?> generatedClass() throws IOException, DescriptorValidationException, ClassNotFoundException {
        Thread thread = Thread.currentThread();
        thread.setContextClassLoader(
                new URLClassLoader(new URL[] {classes().toUri().toURL()}, thread.getContextClassLoader()));
        String prefix = PbFormatUtils.getOuterProtoPrefix(descriptor().getFile());
        boolean nested = !descriptor().getFile().getOptions().getJavaMultipleFiles();
        String className = prefix.substring(0, prefix.length() - 1) + (nested ? "$" : ".") + descriptor().getName();
        return Class.forName(className, true, thread.getContextClassLoader());
    }

    /** Runs protoc and javac, unless an earlier run has for this descriptor. */
    void generateClasses(Path protoc) throws IOException, InterruptedException {
        Path done = classes().resolve("done");
        if (Files.exists(done)) {
            return;
        }
        Files.createDirectories(classes());
        protoc.toFile().setExecutable(true);
        List<String> command = new ArrayList<>(List.of(protoc.toString(), "--java_out=" + classes(),
                "--descriptor_set_in=" + directory.resolve(name + ".desc")));
        FileDescriptorSet.parseFrom(descriptorSet).getFileList().stream().map(FileDescriptorProto::getName)
                .filter(file -> !file.startsWith("google/protobuf/")).forEach(command::add);
        if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
            throw new IOException("protoc failed for " + name);
        }
        try (Stream<Path> files = Files.walk(classes())) {
            String[] arguments = Stream.concat(Stream.of("-proc:none", "-nowarn", "-encoding", "UTF-8"),
                    files.map(Path::toString).filter(file -> file.endsWith(".java"))).toArray(String[]::new);
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) != 0) {
                throw new IOException("javac failed for " + name);
            }
        }
        Files.createFile(done);
    }

    private Path classes() {
        return directory.resolve("java").resolve(Integer.toHexString(Arrays.hashCode(descriptorSet)));
    }

    private Descriptor descriptor() throws IOException, DescriptorValidationException {
        Map<String, FileDescriptor> files = new HashMap<>();
        for (FileDescriptorProto file : FileDescriptorSet.parseFrom(descriptorSet).getFileList()) {
            files.put(file.getName(), FileDescriptor.buildFrom(
                    file, file.getDependencyList().stream().map(files::get).toArray(FileDescriptor[]::new)));
        }
        return files.values().stream().flatMap(file -> file.getMessageTypes().stream())
                .filter(type -> type.getFullName().equals(message)).findFirst().orElseThrow();
    }
}
