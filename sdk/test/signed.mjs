// Prints, as JSON, signed requests whose paths, queries and bodies have awkward characters: node signed.mjs OPTIONS
import { recording } from "./servers.mjs";

const { daybell, requests } = recording(JSON.parse(process.argv[2]));
for (const id of ["plain", "auth0|1", "a@b.test", "a:b+c=d", "o'neil~", "my phone (2)*!", 'é日本😀"\\', "a;b,c&$"]) {
  await daybell.deleteDevice(id, id);
  await daybell.patchUser(id, { vars: { name: id } });
  await daybell.listMessages(id, { limit: 5, label: id, cursor: "" }).toArray();
}
await daybell.undoDone("a", { label: "b", localDate: "2027-01-15", slot: "08:00", givenAt: "2027-01-15T08:00+01:00" });
console.log(JSON.stringify(requests));
