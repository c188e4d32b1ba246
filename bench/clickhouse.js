// Runs ClickHouse in this process: reads a JSON string of SQL a line, and answers each with a line of JSON.
// The one argument is the folder of the chdb package.
const readline = require("node:readline");
const { Session } = require(process.argv[2]);

const session = new Session();

function answer(sql) {
  try {
    const start = performance.now();
    const text = session.query(sql, "JSONCompactEachRow");
    const rows = text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
    return { rows, seconds: (performance.now() - start) / 1000 };
  } catch (error) {
    return { error: error.message };
  }
}

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(answer(JSON.parse(line)))))
  .on("close", () => session.close());
