package io.wirecol.orctool;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcConf;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Writes vectors that are already filled, which is orc-core's best case, to a closed local file. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(time = 1)
@Measurement(time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "-XX:+UseSerialGC")
public class WriteBenchmark {
  private static final int BATCH_ROWS = 4096;

  /** An ORC file with the rows. The output, the peak RSS and the pipes that give turns lie beside it. */
  @Param("")
  public String input;

  @Param({"none", "zstd"})
  public String codec;

  @Param("0.8")
  public double threshold;

  private final List<VectorizedRowBatch> batches = new ArrayList<>();
  private OrcFile.WriterOptions options;

  /** The writing thread's CPU time, which leaves out the collector and the compiler, in the peer's favour. */
  @State(Scope.Thread)
  @AuxCounters(AuxCounters.Type.EVENTS)
  public static class Cpu {
    public long nanos;
    public long files;

    /** Starts a round. */
    @Setup(Level.Iteration)
    public void clear() {
      nanos = 0;
      files = 0;
    }
  }

  /** Fills the vectors. */
  @Setup
  public void load() throws IOException {
    FileSystem files = Server.localFiles();
    Configuration settings = new Configuration(false);
    OrcConf.COMPRESSION_ZSTD_LEVEL.setInt(settings, 1);
    OrcConf.DICTIONARY_KEY_SIZE_THRESHOLD.setDouble(settings, threshold);
    try (Reader reader = OrcFile.createReader(new Path(input),
        OrcFile.readerOptions(settings).filesystem(files).useUTCTimestamp(true).convertToProlepticGregorian(true))) {
      for (long row = 0; row < reader.getNumberOfRows(); row += batches.get(batches.size() - 1).size) {
        // A reader of its own for each batch, because readers reuse the buffers behind strings.
        try (RecordReader rows = reader.rows()) {
          VectorizedRowBatch batch =
              reader.getSchema().createRowBatch(TypeDescription.RowBatchVersion.USE_DECIMAL64, BATCH_ROWS);
          rows.seekToRow(row);
          rows.nextBatch(batch);
          batches.add(batch);
        }
      }
      options = OrcFile.writerOptions(settings).setSchema(reader.getSchema()).fileSystem(files).overwrite(true)
          .compress(CompressionKind.valueOf(codec.toUpperCase(Locale.ROOT))).useUTCTimestamp(true)
          .setProlepticGregorian(true).bufferSize(256 << 10).enforceBufferSize().blockPadding(false);
    }
  }

  /** Waits until the other contenders have had their round. */
  @Setup(Level.Iteration)
  public void awaitTurn() throws IOException {
    try (InputStream start = new FileInputStream(input + ".start")) {
      if (start.read() < 0) {
        throw new IOException("the benchmark has ended");
      }
    }
  }

  /** Lets the others go on. */
  @TearDown(Level.Iteration)
  public void endTurn() throws IOException {
    Files.write(Paths.get(input + ".done"), new byte[1], StandardOpenOption.WRITE);
  }

  /** Writes one file. */
  @Benchmark
  public void write(Cpu cpu) throws IOException {
    long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    try (Writer writer = OrcFile.createWriter(new Path(input + "." + codec), options)) {
      for (VectorizedRowBatch batch : batches) {
        writer.addRowBatch(batch);
      }
    }
    cpu.nanos += ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
    cpu.files++;
  }

  /** Keeps the process's status, which has its peak RSS. */
  @TearDown
  public void keepStatus() throws IOException {
    Files.write(Paths.get(input + "." + codec + ".status"), Files.readAllLines(Paths.get("/proc/self/status")));
  }
}
