import java.io.BufferedReader;
import java.io.FileReader;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/**
 * Usage: PASSES FOLDS FILE.arff... Row i is in fold i % FOLDS, and the class comes last.
 * Writes each row's out-of-fold scores to FILE.arff.scores, and prints for each file the least
 * CPU seconds that a pass of fits over the folds took. The first passes warm the JVM.
 */
public class J48Folds {
    public static void main(String[] arguments) throws Exception {
        int passes = Integer.parseInt(arguments[0]), folds = Integer.parseInt(arguments[1]);
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (int file = 2; file < arguments.length; file++) {
            Instances rows = new Instances(new BufferedReader(new FileReader(arguments[file])));
            rows.setClassIndex(rows.numAttributes() - 1);
            J48[] trees = new J48[folds];
            long least = Long.MAX_VALUE;
            for (int pass = 0; pass < passes; pass++) {
                long spent = 0;
                for (int fold = 0; fold < folds; fold++) {
                    Instances training = new Instances(rows, 0);
                    for (int i = 0; i < rows.numInstances(); i++) {
                        if (i % folds != fold) training.add(rows.instance(i));
                    }
                    trees[fold] = new J48();
                    long start = clock.getCurrentThreadCpuTime();
                    trees[fold].buildClassifier(training);
                    spent += clock.getCurrentThreadCpuTime() - start;
                }
                least = Math.min(least, spent);
            }
            try (PrintWriter out = new PrintWriter(arguments[file] + ".scores")) {
                for (int i = 0; i < rows.numInstances(); i++) {
                    for (double score : trees[i % folds].distributionForInstance(rows.instance(i))) {
                        out.print(score + " ");
                    }
                    out.println();
                }
            }
            System.out.println(least / 1e9);
        }
    }
}
