/**
 * Collects what generated code refers to. Nothing that a user wrote is put into the source but numbers, and field
 * names as JSON strings; all other text comes in through `constant`.
 */
export class Program {
  readonly #constants = new Map<unknown, string>();
  #temporaries = 0;

  constant(value: unknown): string {
    const name = this.#constants.get(value) ?? `k${this.#constants.size}`;
    this.#constants.set(value, name);
    return name;
  }

  call(fn: (...operands: never[]) => unknown, ...operands: string[]): string {
    return `${this.constant(fn)}(${operands.join(', ')})`;
  }

  temporary(): string {
    return `t${this.#temporaries++}`;
  }

  object(fields: readonly (readonly [name: string, js: string])[]): string {
    const key = (name: string): string => (name === '__proto__' ? `[${this.constant(name)}]` : JSON.stringify(name));
    return `({ ${fields.map(([name, js]) => `${key(name)}: ${js}`).join(', ')} })`;
  }

  build<Fn extends (...operands: never[]) => unknown>(parameters: string, body: string): Fn {
    const temporaries = Array.from({ length: this.#temporaries }, (_, at) => `let t${at};`).join(' ');
    // V8 compiles a typed array's address and length into the code, but only if it is named before any loop.
    const arrays = [...this.#constants].flatMap(([value, name]) => (ArrayBuffer.isView(value) ? [name] : []));
    const outer = [...this.#constants.values()].map((name) => (arrays.includes(name) ? `$${name}` : name));
    const inner = arrays.map((name) => `const ${name} = $${name};`).join(' ');
    const source = `'use strict'; return (${parameters}) => { ${inner} ${temporaries} ${body} };`;
    // oxlint-disable-next-line typescript/no-implied-eval -- compiling queries is this class's job
    const close = new Function(...outer, source) as (...constants: unknown[]) => Fn;
    return close(...this.#constants.keys());
  }
}
