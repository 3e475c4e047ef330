package io.github.wirecol.flink;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/**
 * All the contenders of one workload. JMH would run them one after another, each in its own fork, and the machine's
 * drift would fall on them unevenly. So they share a fork and take turns, one iteration each.
 */
@State(Scope.Thread)
public class DecodeBenchmark {
    @Param("build/bench")
    public String directory;

    @Param("nexmark")
    public String workload;

    private final List<Contender.Pass> passes = new ArrayList<>();
    private final List<FieldReader> readers = new ArrayList<>();
    private int iteration;
    private Contender.Pass pass;
    private FieldReader reader;

    /** Returns whose turn an iteration is. The two sides of a case are neighbours, and swap places each round. */
    static int turn(int iteration) {
        int count = Contender.all().size();
        return iteration % count ^ iteration / count & 1;
    }

    @Setup(Level.Trial)
    public void prepare() throws Exception {
        Workload input = Workload.read(Path.of(directory), workload);
        for (Contender contender : Contender.all()) {
            passes.add(contender.prepare(input));
            readers.add(contender.job() == Contender.Job.ARROW ? null : new FieldReader(contender.type(input)));
        }
    }

    @Setup(Level.Iteration)
    public void nextTurn() {
        int turn = turn(iteration++);
        pass = passes.get(turn);
        reader = readers.get(turn);
    }

    @Benchmark
    public void decode(Blackhole sink) throws IOException {
        FieldReader fields = reader;
        pass.run(fields == null ? sink::consume : row -> sink.consume(fields.readRow((RowData) row)));
    }
}
