package io.github.wirecol.flink;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Resident memory. As a program, it runs one contender alone and prints its peak. */
final class Resident {
    private static final long RUN_NANOS = 200_000_000;

    private Resident() { }

    public static void main(String[] arguments) throws Exception {
        Contender.Pass pass = Contender.all().get(Integer.parseInt(arguments[2]))
                .prepare(Workload.read(Path.of(arguments[0]), arguments[1]));
        for (long start = System.nanoTime(); System.nanoTime() - start < RUN_NANOS;) {
            pass.run(output -> { });
        }
        System.out.println(bytes("VmHWM"));
    }

    /** Returns a size from /proc/self/status. */
    static long bytes(String key) throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(l -> l.startsWith(key + ":"))
                .findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", "")) << 10;
    }
}
