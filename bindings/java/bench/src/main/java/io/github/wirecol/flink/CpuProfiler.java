package io.github.wirecol.flink;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * The CPU time of all the process's threads for one operation, so both runtimes' collectors count. It asks the
 * scheduler, because the JVM's own figure moves in steps of 10 ms.
 */
public final class CpuProfiler implements InternalProfiler {
    static final String RESULT = "cpu";

    private Map<String, Long> before;

    @Override
    public String getDescription() {
        return "CPU time of the process";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        before = threadNanos();
    }

    @Override
    public Collection<ScalarResult> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        double nanos = threadNanos().entrySet().stream()
                .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L)).sum();
        return List.of(new ScalarResult(RESULT, nanos / result.getMetadata().getAllOps(), "ns/op",
                AggregationPolicy.AVG));
    }

    private static Map<String, Long> threadNanos() {
        Map<String, Long> nanos = new HashMap<>();
        for (File thread : new File("/proc/self/task").listFiles()) {
            try {
                nanos.put(thread.getName(), Long.valueOf(Files.readString(thread.toPath().resolve("schedstat"))
                        .split(" ")[0]));
            } catch (IOException threadHasEnded) {
                continue;
            }
        }
        return nanos;
    }
}
