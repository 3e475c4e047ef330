package io.github.wirecol.flink;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.types.logical.RowType;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** {@code make bench-java}: measures each workload, and writes the results as tests/bench/README.md describes. */
final class BenchMain {
    /** Both are even, so that {@link DecodeBenchmark#turn} holds from the first measured iteration. */
    private static final int WARM_UP_ROUNDS = 6;
    private static final int ROUNDS = 8;
    private static final int TURN_MILLIS = 60;

    /** Flink's decoder allocates much, and the serial collector costs the least CPU time for that. */
    private static final List<String> JVM_FLAGS = List.of("--add-opens=java.base/java.nio=ALL-UNNAMED",
            "-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-Xmn64m");

    private static final List<Contender> CONTENDERS = Contender.all();

    private final Map<String, List<String>> suites = new LinkedHashMap<>();

    private BenchMain() { }

    public static void main(String[] arguments) throws Exception {
        Path directory = Path.of(arguments[0]);
        String chosen = System.getenv().getOrDefault("WORKLOAD", "");
        BenchMain bench = new BenchMain();
        for (String name : Workload.NAMES) {
            if (!chosen.isEmpty() && !Arrays.asList(chosen.split(",")).contains(name)) {
                continue;
            }
            if (Files.exists(directory.resolve(name + ".type"))) {
                Workload workload = Workload.read(directory, name);
                workload.generateClasses(Path.of(arguments[1]));
                bench.measure(workload);
            } else {
                for (Contender contender : CONTENDERS) {
                    bench.add(name, contender, Map.of("skipped", "build/bench has no " + name));
                }
            }
        }
        Files.createDirectories(directory.resolve("results"));
        for (var suite : bench.suites.entrySet()) {
            Files.write(directory.resolve("results").resolve(suite.getKey() + ".jsonl"), suite.getValue());
        }
    }

    private void measure(Workload workload) throws Exception {
        checkAgreement(workload);
        List<IterationResult> iterations = runJmh(workload);
        double inputBytes = Arrays.stream(workload.messages()).mapToInt(m -> m.length).average().orElseThrow();
        for (int i = 0; i < CONTENDERS.size(); i++) {
            Contender contender = CONTENDERS.get(i);
            List<Double> cpu = new ArrayList<>();
            List<Double> wall = new ArrayList<>();
            for (int n = 0; n < iterations.size(); n++) {
                if (DecodeBenchmark.turn(n) == i) {
                    IterationResult result = iterations.get(n);
                    cpu.add(result.getSecondaryResults().get(CpuProfiler.RESULT).getScore() / contender.rows(workload));
                    wall.add(result.getPrimaryResult().getScore() / contender.rows(workload));
                }
            }
            Map<String, Object> figures =
                    new LinkedHashMap<>(Map.of("cpu_ns", cpu, "wall_ns", wall, "input_bytes", inputBytes));
            // A JVM for every contender would take as long as the timing, so the smaller variants have none.
            if (contender.batchRows() == Contender.BATCH || contender.job() == Contender.Job.ROWS) {
                figures.put("peak_rss", peakRss(workload, i));
            }
            add(workload.name(), contender, figures);
            System.err.printf("%s, %s, %s: %s %.1f ns%n", suite(contender), workload.name(), variant(contender),
                    name(contender), cpu.stream().sorted().toList().get(ROUNDS / 2));
        }
    }

    private static void checkAgreement(Workload workload) throws Exception {
        Map<RowType, List<Integer>> flinkRows = new LinkedHashMap<>();
        for (int i = 0; i < CONTENDERS.size(); i += 2) {
            Contender ours = CONTENDERS.get(i);
            Contender flink = CONTENDERS.get(i + 1);
            RowType type = ours.type(workload);
            if (!flinkRows.containsKey(type)) {
                flinkRows.put(type, flink.fingerprints(flink.prepare(workload), type));
            }
            if (!ours.fingerprints(ours.prepare(workload), type)
                    .equals(flinkRows.get(type).subList(0, ours.rows(workload)))) {
                throw new AssertionError(workload.name() + ": " + ours + " differs from Flink");
            }
        }
    }

    private static List<IterationResult> runJmh(Workload workload) throws RunnerException {
        TimeValue turn = TimeValue.milliseconds(TURN_MILLIS);
        return List.copyOf(new Runner(new OptionsBuilder().include(DecodeBenchmark.class.getName())
                .param("directory", workload.directory().toString()).param("workload", workload.name())
                .mode(Mode.AverageTime).timeUnit(TimeUnit.NANOSECONDS).addProfiler(CpuProfiler.class)
                .warmupIterations(WARM_UP_ROUNDS * CONTENDERS.size()).warmupTime(turn)
                .measurementIterations(ROUNDS * CONTENDERS.size()).measurementTime(turn).syncIterations(false)
                .forks(1).jvmArgs(JVM_FLAGS.toArray(String[]::new)).shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT).build()).runSingle().getAggregatedResult().getIterationResults());
    }

    private static long peakRss(Workload workload, int contender) throws IOException {
        List<String> command = new ArrayList<>(JVM_FLAGS);
        command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Resident.class.getName(),
                workload.directory().toString(), workload.name(), String.valueOf(contender)));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        return Long.parseLong(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip());
    }

    private void add(String workload, Contender contender, Map<String, Object> figures) throws IOException {
        Map<String, Object> line = new LinkedHashMap<>(Map.of("suite", suite(contender), "workload", workload,
                "variant", variant(contender), "contender", name(contender), "role", contender.ours() ? "ours"
                : "peer"));
        line.putAll(figures);
        if (contender.ours()) {
            boolean headline = contender.batchRows() == Contender.BATCH && workload.startsWith("nexmark");
            line.put("target", headline || contender.job() == Contender.Job.PROJECTED ? 2 : 1.25);
            line.put("note", switch (contender.job()) {
                case ARROW -> "wirecol refills one VectorSchemaRoot; Flink makes RowData, which nothing reads";
                case ROWS -> "every field is read, and strings as UTF-8, which Flink's decoder leaves until then";
                case PROJECTED -> "the first, middle and last columns, counting inside rows, are decoded and read";
            });
        }
        suites.computeIfAbsent(suite(contender), suite -> new ArrayList<>())
                .add(new ObjectMapper().writeValueAsString(line));
    }

    private static String suite(Contender contender) {
        return contender.job() == Contender.Job.ARROW ? "decode-java" : "decode-flink";
    }

    private static String variant(Contender contender) {
        return contender.batchRows() + " rows" + (contender.job() == Contender.Job.PROJECTED ? ", 3 columns" : "");
    }

    private static String name(Contender contender) {
        return contender.ours() ? "wirecol" : "flink-protobuf";
    }
}
