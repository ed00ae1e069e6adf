import { gzipSync } from "node:zlib";

/** Made-up logs of four days, as files for Sluice and as rows of AWS's tables for Trino. */
const DAYS = ["2025-05-31", "2025-06-01", "2025-06-02", "2025-06-03"];
const EACH_DAY = 12;

const pick = <Item>(n: number, ...items: Item[]) => items[n % items.length];
const slashed = (day: string) => day.replaceAll("-", "/");

function records<Made>(make: (n: number, time: string) => Made) {
  return DAYS.map((day, at) => ({
    day,
    made: Array.from({ length: EACH_DAY }, (_, hour) =>
      make(at * EACH_DAY + hour, `${day}T${String(hour * 2).padStart(2, "0")}:00:0${hour % 3}`),
    ),
  }));
}

const events = records((n, time) => {
  const user = pick(n, "ana", "bo", "cy", "ana", "root");
  const instances = [0, 1].map((at) => ({ instanceId: `i-${n}${at}`, state: { code: 16, name: "running" }, ami: "x" }));
  return {
    eventVersion: "1.10",
    userIdentity: {
      type: user === "root" ? "Root" : "AssumedRole",
      arn: `arn:aws:sts::012345678901:assumed-role/dev/${user}`,
      sessionContext: { attributes: { mfaAuthenticated: String(n % 3 === 0) }, sessionIssuer: { userName: "dev" } },
    },
    eventTime: `${time}Z`,
    eventID: `e${n}`,
    awsRegion: "eu-west-1",
    sourceIPAddress: pick(
      n,
      "10.1.0.9",
      "203.0.113.7",
      "s3.amazonaws.com",
      "2001:db8::1",
      "10.1.0.10",
      "192.0.2.1",
      "10.2.0.1",
    ),
    errorCode: n % 7 === 0 ? "AccessDenied" : undefined,
    readOnly: n % 4 === 0,
    ...pick<object>(
      n,
      {
        eventName: "GetObject",
        requestParameters: { bucketName: pick(n, "a", "b", "c"), key: `logs/${n}.csv` },
        additionalEventData: { bytesTransferredOut: n * 100 },
        resources: [
          { type: "AWS::S3::Object", ARN: `arn:aws:s3:::a/${n}` },
          { accountId: "012345678901", type: "AWS::S3::Bucket", ARN: "arn:aws:s3:::a" },
        ],
      },
      { eventName: "RunInstances", responseElements: { instancesSet: { items: instances } } },
      { eventName: "ConsoleLogin", responseElements: { ConsoleLogin: pick(n, "Success", "Failure", "Success") } },
      {
        eventName: "AssumeRole",
        requestParameters: null,
        resources: [{ ARN: "arn:aws:iam::1:role/dev", type: "AWS::IAM::Role" }],
      },
    ),
  };
});

const requests = records((n, time) => {
  const isRouted = n % 9 > 0;
  const path = pick(
    n,
    "/api/users/17?page=2&q=a+b",
    "/api/users/9",
    "/caf%C3%A9?utm_source=mail",
    "/a b",
    "/?utm_source=ad",
  );
  return {
    time: `${time}.${n % 2 ? "123456" : "000000"}Z`,
    client_ip: pick(n, "203.0.113.7", "2001:db8::7", "198.51.100.20"),
    client_port: 40_000 + n,
    target_ip: isRouted ? `10.0.0.${n % 2}` : "",
    target_port: isRouted ? 80 : null,
    target_processing_time: isRouted ? n / 8 : -1,
    elb_status_code: isRouted ? pick(n, 200, 200, 404, 200, 500, 301, 200) : 503,
    target_status_code: isRouted ? "200" : "-",
    sent_bytes: n * 10,
    request_verb: n === 18 ? "-" : pick(n, "GET", "POST"),
    request_url: n === 18 ? "http://web.example:80-" : `https://${pick(n, "shop", "api")}.example:443${path}`,
    request_proto: n === 18 ? "- " : "HTTP/1.1",
    user_agent: pick(n, "Mozilla/5.0 (X11; Linux)", "curl/8.1", "SearchBot/2.1", "-"),
    actions_executed: pick(n, "forward", "waf,forward"),
  };
});

const flows = records((n, time) => ({
  interface_id: `eni-${n % 2}`,
  srcaddr: pick(n, "10.0.0.9", "10.0.0.10", "198.51.100.20", "172.16.4.4", "2001:db8::7"),
  dstaddr: pick(n, "10.0.1.1", "203.0.113.7"),
  dstport: pick(n, 443, 22, 53, 3389, 443, 80, 22),
  protocol: pick(n, 6, 6, 17),
  bytes: n * 1000,
  start: Date.parse(`${time}Z`) / 1000,
  end: Date.parse(`${time}Z`) / 1000 + n,
  action: pick(n, "ACCEPT", "ACCEPT", "ACCEPT", "REJECT"),
  tcp_flags: pick(n, 2, 18, 19, 1, 0),
}));

function files<Made>(
  folder: string,
  name: string,
  days: { day: string; made: Made[] }[],
  write: (made: Made[]) => string,
) {
  return days.map(({ day, made }) => [
    `AWSLogs/012345678901/${folder}/eu-west-1/${slashed(day)}/${name}`,
    gzipSync(write(made)),
  ]);
}

export const LOG_FILES = Object.fromEntries([
  ...files("CloudTrail", "a.json.gz", events, (Records) => JSON.stringify({ Records })),
  ...files("elasticloadbalancing", "a.log.gz", requests, (made) =>
    made
      .map(
        (r) =>
          `https ${r.time} app/web/0f ${r.client_ip}:${r.client_port} ${r.target_ip ? `${r.target_ip}:${r.target_port}` : "-"} 0.001 ` +
          `${r.target_processing_time} 0.000 ${r.elb_status_code} ${r.target_status_code} 120 ${r.sent_bytes} ` +
          `"${r.request_verb} ${r.request_url} ${r.request_proto}" "${r.user_agent}" - - arn:group "Root=1-0a" "-" "-" 0 ${r.time} ` +
          `"${r.actions_executed}" "-" "-" "-" "-" "-" "-" TID_1\n`,
      )
      .join(""),
  ),
  ...files("vpcflowlogs", "a.log.gz", flows, (made) =>
    [Object.keys(made[0]).map((name) => name.replace("_", "-")), ...made.map(Object.values)]
      .map((line) => `${line.join(" ")}\n`)
      .join(""),
  ),
]);

function table(name: string, days: { day: string; made: object[] }[], columns: string) {
  const asText = (key: string, value: unknown) =>
    value && /^(requestParameters|responseElements|additionalEventData)$/.test(key) ? JSON.stringify(value) : value;
  const rows = days.flatMap(({ day, made }) => {
    const keys = name === "cloudtrail_logs" ? { timestamp: slashed(day) } : { day: slashed(day) };
    return made.map((each) => ({ ...each, ...keys }));
  });
  return `${name} AS (SELECT * FROM UNNEST(CAST(JSON '${JSON.stringify(rows, asText)}' AS ARRAY(ROW(${columns})))))`;
}

const texts = (names: string) => names.replace(/\w+/g, "$& VARCHAR,");

/** With the types that AWS gives the columns. */
export const TRINO_TABLES = [
  table(
    "cloudtrail_logs",
    events,
    `${texts("eventtime eventid eventname awsregion sourceipaddress errorcode readonly requestparameters responseelements additionaleventdata timestamp")}
    useridentity ROW(type VARCHAR, arn VARCHAR, sessioncontext ROW(attributes ROW(mfaauthenticated VARCHAR), sessionissuer ROW(username VARCHAR))),
    resources ARRAY(ROW(arn VARCHAR, accountid VARCHAR, type VARCHAR))`,
  ),
  table(
    "alb_access_logs",
    requests,
    `${texts("time client_ip target_ip target_status_code request_verb request_url request_proto user_agent actions_executed day")}
    client_port INTEGER, target_port INTEGER, target_processing_time DOUBLE, elb_status_code INTEGER, sent_bytes BIGINT`,
  ),
  table(
    "vpc_flow_logs",
    flows,
    `${texts("interface_id srcaddr dstaddr action day")} dstport INTEGER, protocol BIGINT, bytes BIGINT, start BIGINT, "end" BIGINT, tcp_flags INTEGER`,
  ),
];

const ALB_TIME = "parse_datetime(time, 'yyyy-MM-dd''T''HH:mm:ss.SSSSSS''Z')";

/** Each with how many of the four days' files it reads. A day's rows may be in the next day's folder too. */
export const LOG_QUERIES: [query: string, files: number][] = [
  [
    `SELECT useridentity.arn, eventname, count(*) FROM cloudtrail_logs WHERE errorcode = 'AccessDenied'
    AND from_iso8601_timestamp(eventtime) >= from_iso8601_timestamp('2025-06-02T00:00:00Z') GROUP BY 1, 2 ORDER BY 1, 2`,
    2,
  ],
  [
    `SELECT json_extract_scalar(requestparameters, '$.bucketName') AS bucket,
    sum(CAST(json_extract_scalar(additionaleventdata, '$.bytesTransferredOut') AS BIGINT)) FROM cloudtrail_logs
    WHERE eventname = 'GetObject' AND eventtime >= '2025-06-01T00:00:00Z' AND eventtime < '2025-06-01T20:00:00Z'
    GROUP BY json_extract_scalar(requestparameters, '$.bucketName') ORDER BY bucket`,
    1,
  ],
  [
    `SELECT date_format(from_iso8601_timestamp(eventtime), '%Y-%m-%d') AS d, approx_distinct(sourceipaddress),
    count_if(json_extract_scalar(responseelements, '$.ConsoleLogin') = 'Failure') FROM cloudtrail_logs
    WHERE eventname = 'ConsoleLogin' AND useridentity.sessioncontext.attributes.mfaauthenticated = 'false' GROUP BY 1 ORDER BY 1`,
    4,
  ],
  [
    `SELECT eventid, r.arn, r.accountid, r.type FROM cloudtrail_logs CROSS JOIN UNNEST(resources) AS r (arn, accountid, type)
    WHERE timestamp = '2025/06/01' ORDER BY 1, 2`,
    1,
  ],
  [
    `SELECT c.eventid, r.type FROM cloudtrail_logs c LEFT JOIN UNNEST(c.resources) AS r ON true
    WHERE date(from_iso8601_timestamp(c.eventtime)) = DATE '2025-06-03' ORDER BY 1, 2`,
    1,
  ],
  [
    `SELECT eventid, cardinality(resources), resources[1].arn, element_at(resources, -1).type,
    array_join(transform(resources, r -> r.type), ',') FROM cloudtrail_logs
    WHERE any_match(resources, r -> r.arn LIKE 'arn:aws:s3:%') AND date_parse(eventtime, '%Y-%m-%dT%H:%i:%sZ') > date_add('day', -1, TIMESTAMP '2025-06-04 00:00:00')
    ORDER BY 1`,
    1,
  ],
  [`SELECT count(resources), count_if(resources IS NULL), count(cardinality(resources)) FROM cloudtrail_logs`, 4],
  [
    `SELECT i.instanceid, i.state.name FROM cloudtrail_logs CROSS JOIN UNNEST(CAST(json_extract(responseelements, '$.instancesSet.items')
    AS ARRAY(ROW(instanceid VARCHAR, state ROW(name VARCHAR))))) AS i (instanceid, state)
    WHERE eventname = 'RunInstances' AND date_format(from_iso8601_timestamp(eventtime), '%Y-%m') = '2025-05' ORDER BY 1`,
    2,
  ],
  [
    `SELECT json_extract_scalar(item, '$.instanceId') FROM cloudtrail_logs,
    UNNEST(CAST(json_extract(responseelements, '$.instancesSet.items') AS ARRAY<JSON>)) AS t (item)
    WHERE eventtime > to_iso8601(from_unixtime(1748908800) + INTERVAL '1' HOUR) ORDER BY 1`,
    1,
  ],
  [
    `SELECT element_at(split(useridentity.arn, '/'), -1) AS who, array_join(array_sort(array_agg(DISTINCT eventname)), ' ') FROM cloudtrail_logs
    WHERE regexp_like(eventname, '^(Run|Assume)') AND readonly = 'false' AND day_of_week(date_parse(timestamp, '%Y/%m/%d')) IN (6, 7) GROUP BY 1 ORDER BY 1`,
    2,
  ],
  [
    `SELECT sourceipaddress, count(*) FROM cloudtrail_logs WHERE NOT contains('10.0.0.0/8', TRY_CAST(sourceipaddress AS IPADDRESS))
    AND to_unixtime(from_iso8601_timestamp(eventtime)) >= 1748822400 GROUP BY 1 ORDER BY 1`,
    2,
  ],
  [
    `SELECT u, max(t) FROM (SELECT useridentity.arn AS u, to_unixtime(from_iso8601_timestamp(eventtime)) AS t FROM cloudtrail_logs)
    WHERE t >= 1748908800 GROUP BY u ORDER BY u`,
    1,
  ],

  [
    `SELECT client_ip, client_port, target_ip, target_port, target_status_code, request_verb, request_url, request_proto, user_agent
    FROM alb_access_logs WHERE day = '2025/06/01' ORDER BY time`,
    1,
  ],
  [
    `SELECT url_extract_host(request_url), url_extract_path(request_url), count(*) FROM alb_access_logs WHERE elb_status_code >= 400
    AND ${ALB_TIME} BETWEEN parse_datetime('2025-06-01-00:00:00', 'yyyy-MM-dd-HH:mm:ss') AND parse_datetime('2025-06-01-20:00:00', 'yyyy-MM-dd-HH:mm:ss')
    GROUP BY 1, 2 ORDER BY 1, 2`,
    1,
  ],
  [
    `SELECT url_extract_parameter(request_url, 'utm_source') AS source, sum(sent_bytes) FROM alb_access_logs
    WHERE day >= date_format(DATE '2025-06-03' - INTERVAL '1' DAY, '%Y/%m/%d') GROUP BY 1 ORDER BY 1`,
    2,
  ],
  [
    `SELECT format_datetime(date_trunc('day', from_iso8601_timestamp(time)), 'EEE d MMM'), approx_percentile(target_processing_time, 1),
    count(if(regexp_like(user_agent, '(?i)bot|curl'), 1)) FROM alb_access_logs
    WHERE from_iso8601_timestamp(time) >= TIMESTAMP '2025-06-02 00:00:00' GROUP BY 1 ORDER BY 1`,
    2,
  ],
  [
    `SELECT a, count(*) FROM alb_access_logs CROSS JOIN UNNEST(split(actions_executed, ',')) AS t (a)
    WHERE date_parse(day, '%Y/%m/%d') < DATE '2025-06-01' GROUP BY a ORDER BY a`,
    1,
  ],
  [
    `SELECT hour(at_timezone(from_iso8601_timestamp(time), 'Asia/Tokyo')) AS h, count(*) FROM alb_access_logs
    WHERE date(at_timezone(from_iso8601_timestamp(time), '+09:00')) = DATE '2025-06-03' GROUP BY 1 ORDER BY 1`,
    2,
  ],

  [
    `SELECT srcaddr, dstport, count(*), to_iso8601(from_unixtime(max("end"))) FROM vpc_flow_logs WHERE action = 'REJECT'
    AND from_unixtime(start) > from_iso8601_timestamp('2025-06-03T12:00:00Z') - INTERVAL '1' DAY GROUP BY 1, 2 ORDER BY 1, 2`,
    2,
  ],
  [
    `SELECT srcaddr, sum(bytes), max("end" - start) FROM vpc_flow_logs WHERE contains('10.0.0.0/16', CAST(srcaddr AS IPADDRESS))
    AND NOT contains('10.0.0.0/8', CAST(dstaddr AS IPADDRESS)) AND start >= to_unixtime(TIMESTAMP '2025-06-03 00:00:00')
    GROUP BY srcaddr ORDER BY CAST(srcaddr AS IPADDRESS)`,
    1,
  ],
  [
    `SELECT interface_id, approx_distinct(dstport), map_agg(start, protocol) FROM vpc_flow_logs WHERE bitwise_and(tcp_flags, 18) = 2
    AND date_format(from_unixtime(start), '%Y/%m/%d') IN ('2025/05/31', '2025/06/01') GROUP BY 1 ORDER BY 1`,
    3,
  ],
  [
    `SELECT day_of_week(from_unixtime(start)), date_format(from_unixtime(start), '%H:00'), sum(bytes) FROM vpc_flow_logs
    WHERE date(from_unixtime(start)) = DATE '2025-06-01' AND date_parse(day, '%Y/%m/%d') < DATE '2025-06-02' GROUP BY 1, 2 ORDER BY 1, 2`,
    1,
  ],
];
