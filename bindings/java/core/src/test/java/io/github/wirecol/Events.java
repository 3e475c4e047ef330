package io.github.wirecol;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Timestamp;
import io.github.wirecol.proto.Event;
import io.github.wirecol.proto.Place;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.util.ValueVectorUtility;

/** Messages for the tests, and the way back from decoded rows, by Arrow's own getters. */
final class Events {
    /** A string field that claims more bytes than there are. */
    static final byte[] TRUNCATED = {0x12, 0x05, 'a'};

    private Events() { }

    static List<Event> random(int count, long seed) {
        Random random = new Random(seed);
        List<Event> events = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Event.Builder event = Event.newBuilder().setId(random.nextLong()).setName("né" + random.nextInt(1000))
                    .setUrgent(random.nextBoolean()).setBlob(ByteString.copyFromUtf8("b".repeat(random.nextInt(20))));
            if (random.nextBoolean()) {
                event.setScore(random.nextDouble()).setPlace(place(random));
            }
            if (random.nextBoolean()) {
                event.setSeen(Timestamp.newBuilder().setSeconds(random.nextInt(1 << 30)).setNanos(7000));
            }
            for (int n = random.nextInt(3); n > 0; n--) {
                event.addVisits(place(random)).putCounts("k" + n, random.nextInt());
            }
            events.add(event.build());
        }
        return events;
    }

    private static Place place(Random random) {
        Place.Builder place = Place.newBuilder().setCity("c" + random.nextInt(10));
        random.ints(random.nextInt(3)).forEach(place::addCodes);
        return place.build();
    }

    static byte[][] serialize(List<Event> events) {
        return events.stream().map(Event::toByteArray).toArray(byte[][]::new);
    }

    /** Leaves out timestamp.proto, which the library has built in. */
    static byte[] descriptorSet() {
        return FileDescriptorSet.newBuilder().addFile(Event.getDescriptor().getFile().toProto()).build().toByteArray();
    }

    static void assertRows(VectorSchemaRoot rows, List<Event> expected) {
        // Arrow's validator does not know maps.
        rows.getFieldVectors().stream().filter(vector -> !(vector instanceof MapVector))
                .forEach(ValueVectorUtility::validateFull);
        List<Event> actual = new ArrayList<>();
        for (int i = 0; i < rows.getRowCount(); i++) {
            actual.add(event(rows, i));
        }
        assertThat(actual).isEqualTo(expected);
    }

    private static Event event(VectorSchemaRoot rows, int index) {
        Map<String, Object> row = new HashMap<>();
        rows.getFieldVectors().forEach(vector -> row.put(vector.getName(), vector.getObject(index)));
        Event.Builder event = Event.newBuilder().setId((Long) row.get("id")).setName(row.get("name").toString())
                .setUrgent((Boolean) row.get("urgent")).setBlob(ByteString.copyFrom((byte[]) row.get("blob")));
        if (row.get("score") instanceof Double score) {
            event.setScore(score);
        }
        if (row.get("place") != null) {
            event.setPlace(toPlace(row.get("place")));
        }
        if (row.get("seen") instanceof Long micros) {
            event.setSeen(Timestamp.newBuilder().setSeconds(micros / 1_000_000)
                    .setNanos((int) (micros % 1_000_000) * 1000));
        }
        ((List<?>) row.get("visits")).forEach(visit -> event.addVisits(toPlace(visit)));
        for (Object entry : (List<?>) row.get("counts")) {
            event.putCounts(((Map<?, ?>) entry).get("key").toString(), (Integer) ((Map<?, ?>) entry).get("value"));
        }
        return event.build();
    }

    private static Place toPlace(Object struct) {
        Place.Builder place = Place.newBuilder().setCity(((Map<?, ?>) struct).get("city").toString());
        ((List<?>) ((Map<?, ?>) struct).get("codes")).forEach(code -> place.addCodes((Integer) code));
        return place.build();
    }
}
