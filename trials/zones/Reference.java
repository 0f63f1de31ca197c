import java.io.PrintWriter;
import java.time.*;
import java.time.temporal.ChronoField;
import java.time.zone.*;
import java.util.*;
import java.util.stream.Stream;

/**
 * Chooses each zone's schedules and prints, as JSON lines, the instants at which they fall.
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
        List<String> others = new ArrayList<>();
        for (ZoneOffsetTransition change : changes(zone.getRules(), year)) {
            changes.add(change.toEpochSecond());
            LocalDateTime middle = middleOf(change);
            times.add(middle.toLocalTime());
            LocalDate day = middle.toLocalDate();
            LocalTime time = middle.toLocalTime();
            others.addAll(List.of(
                weekdayTimes(zone, day, time), cycle(zone, day, time), rule(zone, day, time), interval(zone, day, time),
                fromLastDone(zone, day, time), everyMonths(zone, day, time), dateTimes(zone, day, time),
                course("course-", zone, change, middle.minusDays(1).plusMinutes(1)),
                course("course-from-", zone, change, middle),
                dayStartsAt("night-", zone, middle, LocalTime.of(6, 0), List.of(time, LocalTime.NOON))));
            if (time.isBefore(LocalTime.NOON)) {
                others.add(dayStartsAt("night-edge-", zone, middle, time, List.of(time.minusMinutes(10), time)));
            }
        }
        List<String> ringings = new ArrayList<>();
        for (LocalDate day : year.atDay(1).minusWeeks(1).datesUntil(year.plusYears(1).atDay(8)).toList()) {
            for (LocalTime time : times) {
                ringings.add(ringing(zone, day, time));
            }
        }
        return "{\"name\":\"%s\",\"changes\":%s,\"due_slots\":%s,\"others\":%s}".formatted(zone, changes, ringings, others);
    }

    // Each of the other kinds runs for some days around a clock change, and has a time in the middle of it.

    static String weekdayTimes(ZoneId zone, LocalDate day, LocalTime time) {
        LocalTime usual = LocalTime.of(9, 0);
        return reminder(
            "weekday-" + day,
            "'times':['%s'],'weekdayTimes':{'%s':['%s']},'startDate':'%s','endDate':'%s'"
                .formatted(usual, day.getDayOfWeek(), time, day.minusDays(1), day.plusDays(1)),
            Stream.of(-1, 0, 1).map(days -> ringing(zone, day.plusDays(days), days == 0 ? time : usual)));
    }

    static String cycle(ZoneId zone, LocalDate day, LocalTime time) {
        return reminder(
            "cycle-" + day,
            "'times':['%s'],'cycle':{'daysOn':2,'daysOff':1},'startDate':'%s','endDate':'%s'"
                .formatted(time, day.minusDays(3), day.plusDays(2)),
            Stream.of(-3, -2, 0, 1).map(days -> ringing(zone, day.plusDays(days), time)));
    }

    static String rule(ZoneId zone, LocalDate day, LocalTime time) {
        String weekday = day.get(ChronoField.ALIGNED_WEEK_OF_MONTH) + day.getDayOfWeek().name().substring(0, 2);
        return reminder(
            "rule-" + day,
            "'times':['%s'],'rrule':'FREQ=MONTHLY;COUNT=1;BYDAY=%s','startDate':'%s'"
                .formatted(time, weekday, day.withDayOfMonth(1)),
            Stream.of(ringing(zone, day, time)));
    }

    static String interval(ZoneId zone, LocalDate day, LocalTime time) {
        ZonedDateTime first = ZonedDateTime.of(day.minusDays(1), time, zone);
        return reminder(
            "interval-" + day,
            "'intervalMinutes':480,'startAt':'%s','count':7".formatted(first.toLocalDateTime()),
            everyEightHours(first.toOffsetDateTime(), 7));
    }

    /** The third dose is taken 20 minutes late, so the step across the clock change counts from then. */
    static String fromLastDone(ZoneId zone, LocalDate day, LocalTime time) {
        OffsetDateTime first = ZonedDateTime.of(day.minusDays(1), time, zone).toOffsetDateTime();
        OffsetDateTime third = first.plusHours(16);
        OffsetDateTime taken = third.plusMinutes(20);
        return reminder(
            "retimed-" + day,
            "'intervalMinutes':480,'startAt':'%s','count':6,'fromLastDone':true".formatted(day.minusDays(1).atTime(time)),
            Stream.concat(everyEightHours(first, 3), everyEightHours(taken.plusHours(8), 3)),
            "['%s','%s',%d]".formatted(third.toLocalDate(), third.toLocalTime(), taken.toEpochSecond()));
    }

    static Stream<String> everyEightHours(OffsetDateTime first, int count) {
        return Stream.iterate(first, dose -> dose.plusHours(8))
            .limit(count)
            .map(dose -> ringing(dose.getOffset(), dose.toLocalDate(), dose.toLocalTime()));
    }

    /** A change on a month's last day is reached from a 31st. */
    static String everyMonths(ZoneId zone, LocalDate day, LocalTime time) {
        int dayOfMonth = day.getDayOfMonth() == day.lengthOfMonth() ? 31 : day.getDayOfMonth();
        int months = 2;
        while (day.minusMonths(months).lengthOfMonth() < dayOfMonth) {
            months++;
        }
        LocalDate start = day.minusMonths(months).withDayOfMonth(dayOfMonth);
        return reminder(
            "months-" + day,
            "'times':['%s'],'everyMonths':%d,'startDate':'%s','endDate':'%s'".formatted(time, months, start, day.plusDays(2)),
            Stream.of(ringing(zone, start, time), ringing(zone, start.plusMonths(months), time)));
    }

    static String dateTimes(ZoneId zone, LocalDate day, LocalTime time) {
        LocalTime usual = LocalTime.of(9, 0);
        return reminder(
            "dates-" + day,
            "'times':['%s'],'dateTimes':{'%s':['%s'],'%s':[]},'startDate':'%s','endDate':'%s'"
                .formatted(usual, day, time, day.plusDays(1), day.minusDays(1), day.plusDays(2)),
            Stream.of(-1, 0, 2).map(days -> ringing(zone, day.plusDays(days), days == 0 ? time : usual)));
    }

    /** When clocks go forward, one of its times moves onto another. The two ring once, and are one dose of seven. */
    static String course(String kind, ZoneId zone, ZoneOffsetTransition change, LocalDateTime start) {
        LocalDateTime middle = middleOf(change);
        List<LocalTime> times = List.of(middle.toLocalTime(), middle.toLocalTime().plus(change.getDuration()), LocalTime.NOON);
        TreeMap<Instant, String> doses = new TreeMap<>();
        for (LocalDate day : start.toLocalDate().datesUntil(start.toLocalDate().plusWeeks(1)).toList()) {
            for (LocalTime time : times) {
                ZonedDateTime at = ZonedDateTime.of(day, time, zone);
                if (at.toLocalTime().equals(time) || !doses.containsKey(at.toInstant())) {
                    doses.put(at.toInstant(), ringing(zone, day, time));
                }
            }
        }
        return reminder(
            kind + middle.toLocalDate(),
            "'times':%s,'startAt':'%s','count':7".formatted(quoted(times), start),
            doses.tailMap(start.atZone(zone).toInstant()).values().stream().limit(7));
    }

    /** Runs on the date that the clock change belongs to, and on one date either side. */
    static String dayStartsAt(String kind, ZoneId zone, LocalDateTime middle, LocalTime boundary, List<LocalTime> times) {
        LocalDate own = middle.minusSeconds(boundary.toSecondOfDay()).toLocalDate();
        return reminder(
            kind + middle.toLocalDate(),
            "'times':%s,'dayStartsAt':'%s','startDate':'%s','endDate':'%s'"
                .formatted(quoted(times), boundary, own.minusDays(1), own.plusDays(1)),
            own.minusDays(1).datesUntil(own.plusDays(2)).flatMap(day -> times.stream().map(
                time -> ringing(day, time, ZonedDateTime.of(day.plusDays(time.isBefore(boundary) ? 1 : 0), time, zone)))));
    }

    static String reminder(String label, String schedule, Stream<String> ringings, String... taken) {
        return "{'label':'%s','schedule':{%s},'due_slots':%s,'taken':%s}"
            .formatted(label, schedule, ringings.toList(), List.of(taken))
            .replace('\'', '"');
    }

    static List<String> quoted(List<LocalTime> times) {
        return times.stream().map(time -> "'" + time + "'").toList();
    }

    static String ringing(ZoneId zone, LocalDate day, LocalTime time) {
        return ringing(day, time, ZonedDateTime.of(day, time, zone));
    }

    static String ringing(LocalDate day, LocalTime time, ZonedDateTime at) {
        return "[\"" + day + "\",\"" + time + "\"," + at.toEpochSecond() + "," + at.getOffset().getTotalSeconds() + "]";
    }

    static LocalDateTime middleOf(ZoneOffsetTransition change) {
        return change.getDateTimeBefore().plus(change.getDuration().dividedBy(2));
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
