package io.github.wirecol;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs another program for a test. */
public final class Subprocess {
    private Subprocess() { }

    /** Returns the start of a command for a JVM like this one. */
    public static List<String> java(String classPath, String... arguments) {
        List<String> command =
                new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", classPath));
        if (Runtime.version().feature() > 17) {
            command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow"));
        }
        command.addAll(List.of(arguments));
        return command;
    }

    /** Returns what the command printed, after checking that it succeeded. */
    public static String run(List<String> command, Map<String, String> environment, Path directory)
            throws IOException, InterruptedException {
        Path log = Files.createTempFile(directory, "output", ".log");
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        Process process = builder.start();
        boolean ended = process.waitFor(5, TimeUnit.MINUTES);
        process.destroyForcibly().waitFor();
        String output = Files.readString(log);
        assertThat(ended && process.exitValue() == 0).as("exit status %d after:%n%s", process.exitValue(), output)
                .isTrue();
        return output;
    }
}
