// Has npm's asyncify-wasm drive fetches.c.
import {readFileSync} from "node:fs";

import {instantiate} from "./node_modules/asyncify-wasm/dist/asyncify.mjs";

const fetch = key => new Promise(resolve => setTimeout(resolve, 1, key + 1));
const {instance} =
    await instantiate(readFileSync(process.argv[2]), {env : {fetch}});
console.log(await instance.exports.sum(10));
