import java.io.PrintWriter;
import java.time.*;
import java.time.zone.*;
import java.util.*;

/**
 * Chooses each zone's daily times and prints, as JSON lines, the instants at which they fall.
 * When clocks go forward, ZonedDateTime.of moves a skipped time later by the length of the gap. When they go back,
 * it picks the first of the two instants that have the same time. Daybell must do the same.
 */
public class Reference {
    public static void main(String[] args) {
        Year year = Year.parse(args[0]);
        try (PrintWriter out = new PrintWriter(System.out)) {
            out.printf("\"%s\"%n", ZoneRulesProvider.getVersions("UTC").lastKey());
            for (String name : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
                out.println(describe(ZoneId.of(name), year));
            }
        }
    }

    static String describe(ZoneId zone, Year year) {
        Set<LocalTime> times = new TreeSet<>(Set.of(LocalTime.of(9, 0)));
        List<Long> changes = new ArrayList<>();
        for (ZoneOffsetTransition change : changes(zone.getRules(), year)) {
            changes.add(change.toEpochSecond());
            times.add(change.getDateTimeBefore().plus(change.getDuration().dividedBy(2)).toLocalTime());
        }
        List<String> ringings = new ArrayList<>();
        for (LocalDate day : year.atDay(1).minusWeeks(1).datesUntil(year.plusYears(1).atDay(8)).toList()) {
            for (LocalTime time : times) {
                ZonedDateTime ringing = ZonedDateTime.of(day, time, zone);
                int offset = ringing.getOffset().getTotalSeconds();
                ringings.add("[\"" + day + "\",\"" + time + "\"," + ringing.toEpochSecond() + "," + offset + "]");
            }
        }
        return "{\"name\":\"" + zone + "\",\"changes\":" + changes + ",\"ringings\":" + ringings + "}";
    }

    static List<ZoneOffsetTransition> changes(ZoneRules rules, Year year) {
        List<ZoneOffsetTransition> found = new ArrayList<>();
        ZoneOffsetTransition change = rules.nextTransition(year.atDay(1).atStartOfDay().toInstant(ZoneOffset.UTC));
        while (change != null && change.getDateTimeBefore().getYear() <= year.getValue()) {
            found.add(change);
            change = rules.nextTransition(change.getInstant());
        }
        return found;
    }
}
